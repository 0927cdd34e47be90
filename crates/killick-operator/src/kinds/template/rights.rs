//! Tells all the rights that a template's ServiceAccount lacks at once, as the rules of a Role.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::json;

use super::gather::Gathered;
use crate::inputs::Inputs;
use crate::inputs::failure::{Failure, MissingRight, RoleScope};

/// If `failure` is for want of a right, tries the later inputs too, and adds every missing right to its message.
pub(super) async fn with_all_missing_rights(
    mut failure: Box<Failure>,
    mut gathered: Gathered,
    inputs: &dyn Inputs,
) -> Box<Failure> {
    let Some(first) = failure.missing_right.clone() else { return failure };
    let (mut missing, mut has_untried) = (vec![first], false);
    gathered.skip();
    while let Some(lookup) = gathered.next().transpose() {
        let Ok(lookup) = lookup else {
            has_untried = true;
            gathered.skip();
            continue;
        };
        match inputs.find(&lookup).await {
            // It leaves large inputs out, since it takes no turn among the templates that have them.
            Ok(matches) => {
                if gathered.is_large_with(&matches) || gathered.add(&lookup, matches).is_err() {
                    gathered.skip();
                }
            }
            Err(next) => {
                missing.extend(next.missing_right);
                gathered.skip();
            }
        }
    }
    failure.problem.message += &format!(". Bind it to {}", roles(&missing));
    if has_untried {
        failure.problem.message += ". The inputs that depend on these cannot be tried until then";
    }
    failure
}

/// Such as `a Role in db with the rules [{"apiGroups":[""],...}]`. The rules are JSON, which is YAML too.
fn roles(missing: &[MissingRight]) -> String {
    let mut by_role = BTreeMap::<_, BTreeMap<_, BTreeSet<_>>>::new();
    for MissingRight { scope, group, resource, name, verbs } in missing {
        // A rule with no name must stay apart from those with one, or it would take their names and lose its reach.
        let names = by_role.entry(scope).or_default().entry((group, resource, verbs, name.is_some())).or_default();
        names.extend(name);
    }
    let roles = by_role.into_iter().map(|(scope, rules)| {
        let rules = rules.into_iter().map(|((group, resource, verbs, _), names)| {
            let names = (!names.is_empty()).then_some(names);
            killick_api::without_nulls(
                json!({"apiGroups": [group], "resources": [resource], "resourceNames": names, "verbs": verbs}),
            )
        });
        let role = match scope {
            RoleScope::Cluster => "a ClusterRole".to_owned(),
            RoleScope::Namespace(namespace) => format!("a Role in {namespace}"),
        };
        format!("{role} with the rules {}", rules.collect::<serde_json::Value>())
    });
    roles.collect::<Vec<_>>().join(", and to ")
}
