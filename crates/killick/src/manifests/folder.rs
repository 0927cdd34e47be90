//! Which files and documents of a folder are manifests. A repository holds much other YAML.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Context;
use killick_api::kinds::OwnerKind;

use super::tree::{self, Node};

/// The YAML and JSON files under `folder`, but for those that only Helm or kustomize can read.
pub(super) fn files(folder: &Path) -> anyhow::Result<Vec<PathBuf>> {
    let mut files = files_under(folder)?;
    let is_kustomization = |path: &&PathBuf| path.file_stem().is_some_and(|stem| stem == "kustomization");
    let (mut parts, mut resources) = (HashSet::new(), HashSet::new());
    files.iter().filter(is_kustomization).for_each(|path| read_kustomization(path, &mut parts, &mut resources));
    parts.retain(|path| !resources.contains(path));
    files.retain(|path| parts.is_empty() || !path.canonicalize().is_ok_and(|path| parts.contains(&path)));
    Ok(files)
}

/// Hidden entries are skipped, and so are symlinks to folders, which can form loops.
fn files_under(folder: &Path) -> anyhow::Result<Vec<PathBuf>> {
    let entries = fs::read_dir(folder).and_then(Iterator::collect);
    let mut entries: Vec<fs::DirEntry> = entries.with_context(|| format!("cannot read {}", folder.display()))?;
    let is_chart = folder.join("Chart.yaml").is_file();
    entries.retain(|entry| {
        let name = entry.file_name().to_string_lossy().into_owned();
        let is_helms = matches!(&*name, "Chart.yaml" | "templates" | "ci" | "tests") || name.starts_with("values");
        !(name.starts_with('.') || (is_chart && is_helms))
    });
    entries.sort_by_key(fs::DirEntry::file_name);
    let mut files = Vec::new();
    for entry in entries {
        let path = entry.path();
        if entry.file_type()?.is_dir() {
            files.extend(files_under(&path)?);
        } else if path.extension().is_some_and(|is| ["yaml", "yml", "json"].iter().any(|e| is.eq_ignore_ascii_case(e)))
        {
            files.push(path);
        }
    }
    Ok(files)
}

/// Adds the files that it names. `parts` are its patches, which have only some fields of an object, and its generators' data.
fn read_kustomization(path: &Path, parts: &mut HashSet<PathBuf>, resources: &mut HashSet<PathBuf>) {
    let list = |node: &Node, field| node.get(field).and_then(Node::items).unwrap_or_default().to_vec();
    let file = |entry: Arc<Node>| {
        // A generator's entry may be KEY=FILE.
        let name = entry.text("path").or(entry.as_text())?.rsplit('=').next()?;
        path.with_file_name(name).canonicalize().ok()
    };
    // One that cannot be read names no file, so none is passed over for it.
    let _ = tree::parse(&fs::read_to_string(path).unwrap_or_default(), &mut |node| {
        let generators = [list(&node, "configMapGenerator"), list(&node, "secretGenerator")].concat();
        let patches = ["patches", "patchesStrategicMerge", "patchesJson6902"].map(|field| list(&node, field)).concat();
        parts.extend(patches.into_iter().chain(generators.iter().flat_map(|it| list(it, "files"))).filter_map(file));
        resources.extend(list(&node, "resources").into_iter().filter_map(file));
    });
}

/// Whether a document in a folder is meant as a Kubernetes object, even if it has lost its `apiVersion` or its `kind`.
pub(super) fn is_manifest(document: &Node) -> bool {
    let has = |field| document.get(field).is_some();
    let is_kustomizes = match document.text("apiVersion") {
        Some(api_version) => api_version.starts_with("kustomize.config.k8s.io/"),
        None => matches!(document.text("kind"), Some("Kustomization" | "Component")),
    };
    let has_body = ["metadata", "spec", "items"].into_iter().any(has);
    !is_kustomizes && ((has("apiVersion") && has("kind")) || ((has("apiVersion") || has("kind")) && has_body))
}

/// Whether it matters that a file is no YAML: it could hold a manifest, and is not a template, as Ansible keeps them. `path`
/// starts in the folder that was given.
pub(super) fn must_parse(path: &Path, text: &str) -> bool {
    let is_template = path.iter().any(|part| part == "templates") && (text.contains("{{") || text.contains("{%"));
    let could_be_manifest = text.contains("apiVersion") || (text.contains("kind") && text.contains("metadata"));
    let mut custom_kinds = OwnerKind::all().filter(|kind| kind.dialect().is_none());
    (could_be_manifest && !is_template) || custom_kinds.any(|kind| text.contains(kind.row().api_version))
}
