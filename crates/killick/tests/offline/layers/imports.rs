//! Which file of a crate uses which, read from the source. Test code does not count.

use std::collections::{BTreeMap, BTreeSet};

use syn::punctuated::Punctuated;
use syn::visit::{self, Visit};
use syn::{Expr, ItemMod, ItemUse, Macro, Token, UseTree, Visibility};

/// The segments of a path. The crate's root has none.
type Path = Vec<String>;

/// For each module, the modules that define what it uses.
pub(super) type Imports = BTreeMap<Path, BTreeSet<Path>>;

#[derive(Default)]
struct Module {
    children: Vec<String>,
    /// What each name from a `use` stands for.
    names: BTreeMap<String, Path>,
    /// The paths in its code and in its private `use`s. A re-export only passes a name on, and is not among them.
    paths: Vec<Path>,
}

/// `file` gives the text of a file, by its path within the source folder.
pub(super) fn read(root: &str, file: &dyn Fn(&str) -> Option<String>) -> Imports {
    let (mut modules, mut unread) = (BTreeMap::new(), vec![(Path::new(), file(root).unwrap())]);
    while let Some((path, text)) = unread.pop() {
        let mut module = Module::default();
        module.visit_file(&syn::parse_file(&text).unwrap());
        for child in &module.children {
            let path = [&path[..], std::slice::from_ref(child)].concat();
            let text = [".rs", "/mod.rs"].iter().find_map(|ending| file(&(path.join("/") + ending)));
            unread.push((path, text.unwrap_or_else(|| panic!("the module {child} has no file"))));
        }
        modules.insert(path, module);
    }
    let used_by = |(from, module): (&Path, &Module)| {
        let used = module.paths.iter().map(|path| defining_module(&modules, from, path));
        (from.clone(), used.filter(|to| to != from).collect())
    };
    modules.iter().map(used_by).collect()
}

/// A path into another crate gives the module that it is written in.
fn defining_module(modules: &BTreeMap<Path, Module>, from: &Path, path: &[String]) -> Path {
    let mut at = from.clone();
    for (index, segment) in path.iter().enumerate() {
        match segment.as_str() {
            "crate" => at.clear(),
            "super" => drop(at.pop()),
            "self" => {}
            _ if modules[&at].children.contains(segment) => at.push(segment.clone()),
            _ => match modules[&at].names.get(segment).filter(|meant| meant[0] != *segment) {
                Some(meant) => return defining_module(modules, &at, &[meant, &path[index + 1..]].concat()),
                None => break,
            },
        }
    }
    at
}

impl Module {
    fn add_use(&mut self, mut path: Path, tree: &UseTree, is_private: bool) {
        let (item, name) = match tree {
            UseTree::Path(step) => {
                path.push(step.ident.to_string());
                return self.add_use(path, &step.tree, is_private);
            }
            UseTree::Group(group) => {
                return group.items.iter().for_each(|tree| self.add_use(path.clone(), tree, is_private));
            }
            UseTree::Glob(_) => return self.paths.push(path),
            UseTree::Name(name) => (&name.ident, &name.ident),
            UseTree::Rename(rename) => (&rename.ident, &rename.rename),
        };
        path.extend((item != "self").then(|| item.to_string()));
        let name = if name == "self" { path.last().unwrap().clone() } else { name.to_string() };
        self.paths.extend(is_private.then(|| path.clone()));
        self.names.insert(name, path);
    }
}

impl Visit<'_> for Module {
    fn visit_item_mod(&mut self, item: &ItemMod) {
        let is_for_tests =
            |attribute: &syn::Attribute| attribute.parse_args::<syn::Ident>().is_ok_and(|it| it == "test");
        if !item.attrs.iter().any(is_for_tests) {
            self.children.push(item.ident.to_string());
        }
    }

    fn visit_item_use(&mut self, item: &ItemUse) {
        self.add_use(Path::new(), &item.tree, matches!(item.vis, Visibility::Inherited));
    }

    fn visit_path(&mut self, path: &syn::Path) {
        let segments: Path = path.segments.iter().map(|segment| segment.ident.to_string()).collect();
        // One word alone may be a variable that is named like a module.
        if segments.len() > 1 || segments[0].starts_with(char::is_uppercase) {
            self.paths.push(segments);
        }
        visit::visit_path(self, path);
    }

    /// `pub(super)` and `pub(in crate::x)` import nothing.
    fn visit_visibility(&mut self, _: &Visibility) {}

    fn visit_macro(&mut self, call: &Macro) {
        for argument in call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated).iter().flatten() {
            self.visit_expr(argument);
        }
    }
}
