//! Rewrites `text += more` and `text = text + more` in loops, so that a long string grows as a
//! [rope](crate::runtime::rope).
//!
//! starlark-rust frees no memory inside a loop or a function. Each step would leave a copy of the string so far, and a
//! result of 1 MB could take gigabytes. The reads of such a name are rewritten too, so no template ever sees a rope.

use std::collections::HashSet;

use starlark::syntax::ast::{
    AssignOp, AssignTargetP, AstAssignTarget, AstExpr, AstLiteral, AstStmt, BinOp, ExprP, StmtP,
};

use super::edits::{Edits, range};
use super::names::{ADD, EXTEND, WHOLE};

pub(super) fn rewrite(program: &AstStmt, source: &str, edits: &mut Edits) {
    let mut growth = Growth { source, edits, names: HashSet::new(), passed: HashSet::new(), changes: Vec::new() };
    growth.statement(program, false);
    for (name, at) in std::mem::take(&mut growth.changes) {
        if growth.names.contains(name) {
            growth.edits.insert(at, format!("{name} = {WHOLE}({name}); "));
        }
    }
    program.visit_expr(|expr| growth.reads(expr));
}

struct Growth<'a> {
    source: &'a str,
    edits: &'a mut Edits,
    /// The names that may hold a rope, in any scope.
    names: HashSet<&'a str>,
    /// Where a name is read in order to grow, or to see whether it is empty, which a rope never is. There it may stay one.
    passed: HashSet<usize>,
    /// The statements such as `name *= 2`, which read a name with no expression for it.
    changes: Vec<(&'a str, usize)>,
}

impl<'a> Growth<'a> {
    fn statement(&mut self, statement: &'a AstStmt, in_loop: bool) {
        let whole = range(statement.span);
        if let StmtP::If(condition, _) | StmtP::IfElse(condition, _) = &statement.node {
            self.pass(condition);
        }
        match &statement.node {
            StmtP::AssignModify(target, operator, more) if let Some(name) = name_of(target) => {
                if in_loop && *operator == AssignOp::Add && !is_number(more) {
                    let at = self.find('+', range(target.span).end);
                    self.edits.replace(at..at + "+=".len(), format!("= {EXTEND}({name}, ("));
                    self.edits.insert(whole.end, "))");
                    self.names.insert(name);
                } else {
                    self.changes.push((name, whole.start));
                }
            }
            StmtP::Assign(assign) if in_loop => self.sum(&assign.lhs, &assign.rhs, whole.end),
            node => statement.visit_stmt(|inner| self.statement(inner, in_loop || matches!(node, StmtP::For(_)))),
        }
    }

    /// Rewrites `name = name + a + b` as `name = ADD(name, a, b)`.
    fn sum(&mut self, target: &'a AstAssignTarget, sum: &AstExpr, end: usize) {
        let (mut first, mut signs) = (sum, Vec::new());
        while let ExprP::Op(left, BinOp::Add, right) = &first.node
            && !is_number(right)
        {
            signs.push(self.find('+', range(left.span).end));
            first = left;
        }
        let start = range(first.span).start;
        // With a bracket before the name, the commas would end up inside it.
        let is_bare = self.source.get(range(target.span).end..start).is_some_and(|between| between.trim() == "=");
        if let (Some(name), ExprP::Identifier(read)) = (name_of(target), &first.node)
            && read.ident == name
            && is_bare
            && !signs.is_empty()
        {
            self.edits.insert(start, format!("{ADD}("));
            signs.into_iter().for_each(|at| self.edits.replace(at..at + 1, ","));
            self.edits.insert(end, ")");
            self.names.insert(name);
            self.passed.insert(start);
        }
    }

    fn pass(&mut self, expr: &AstExpr) {
        self.passed.extend(matches!(expr.node, ExprP::Identifier(_)).then(|| range(expr.span).start));
    }

    fn reads(&mut self, expr: &AstExpr) {
        match &expr.node {
            ExprP::Not(condition) => self.pass(condition),
            ExprP::If(parts) => self.pass(&parts.0),
            ExprP::Op(left, BinOp::Equal | BinOp::NotEqual, right) if matches!(&right.node, ExprP::Literal(AstLiteral::String(text)) if text.is_empty()) =>
            {
                self.pass(left);
            }
            _ => {}
        }
        if let ExprP::Identifier(name) = &expr.node
            && self.names.contains(name.ident.as_str())
            && !self.passed.contains(&range(expr.span).start)
        {
            self.edits.wrap(WHOLE, expr.span);
        }
        expr.visit_expr(|inner| self.reads(inner));
    }

    /// The operator that follows an operand. Only brackets and spaces can lie between them.
    fn find(&self, operator: char, from: usize) -> usize {
        from + self.source[from..].find(operator).unwrap_or_default()
    }
}

fn name_of(target: &AstAssignTarget) -> Option<&str> {
    if let AssignTargetP::Identifier(name) = &target.node { Some(&name.ident) } else { None }
}

fn is_number(expr: &AstExpr) -> bool {
    matches!(expr.node, ExprP::Literal(AstLiteral::Int(_) | AstLiteral::Float(_)))
}
