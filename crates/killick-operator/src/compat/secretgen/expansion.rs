//! The `$(variable)` of a generator's `secretTemplate`, which follows the rules of a container's `env`.

/// `$$` is `$`, and a name that is not among `variables` stays as it is.
pub(crate) fn expand(source: &str, variables: &[(&str, &str)]) -> String {
    let (mut expanded, mut rest) = (String::new(), source);
    // Looking for it anew at each `$(` would take quadratic time.
    let after_last_closer = source.rfind(')').map_or(usize::MAX, |at| source.len() - at);
    while let Some((text, after)) = rest.split_once('$') {
        let opened = after.strip_prefix('(').filter(|it| it.len() >= after_last_closer);
        expanded.push_str(text);
        rest = match opened.and_then(|it| it.split_once(')')) {
            Some((name, after)) => {
                match variables.iter().find(|(known, _)| *known == name) {
                    Some((_, value)) => expanded.push_str(value),
                    None => expanded.extend(["$(", name, ")"]),
                }
                after
            }
            None => {
                expanded.push('$');
                after.strip_prefix('$').unwrap_or(after)
            }
        };
    }
    expanded + rest
}

#[cfg(test)]
mod tests {
    #[test]
    fn it_expands_as_kubernetes_does() {
        for (source, expanded) in [
            ("a$(value)b$(value)", "a$(x)b$(x)"),
            ("$$(value) $$$(value) $$$$", "$(value) $$(x) $$"),
            ("$(other) $() $(a$(value)) $value $", "$(other) $() $(a$(value)) $value $"),
            ("$(value) $(value é", "$(x) $(value é"),
        ] {
            assert_eq!(super::expand(source, &[("value", "$(x)")]), expanded);
        }
    }
}
