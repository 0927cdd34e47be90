//! `killick doctor`.

mod report;
mod upgrade;
mod webhooks;

use jiff::{SignedDuration, Timestamp};
use killick_api::kinds::OwnerKind;
use killick_api::reasons;
use serde_json::json;

use self::report::Report;
use crate::cluster::connection::Connection;
use crate::cluster::inventory::{Health, Inventory, Owner, title};
use crate::cluster::reader::{Answer, Cluster, Collection};
use crate::flags::ReportFlags;
use crate::outcome::Outcome;
use crate::output::{self, Finding, ReportFormat, Severity, Tone, count};

const NOTICE: SignedDuration = SignedDuration::from_hours(30 * 24);

/// What secretgen-controller serves besides SecretTemplate.
const OTHER_SECRETGEN_KINDS: [(&str, &str); 6] = [
    ("secretgen.k14s.io/v1alpha1", "passwords"),
    ("secretgen.k14s.io/v1alpha1", "certificates"),
    ("secretgen.k14s.io/v1alpha1", "rsakeys"),
    ("secretgen.k14s.io/v1alpha1", "sshkeys"),
    ("secretgen.carvel.dev/v1alpha1", "secretexports"),
    ("secretgen.carvel.dev/v1alpha1", "secretimports"),
];

pub(crate) fn run(args: ReportFlags, connection: &Connection) -> anyhow::Result<Outcome> {
    let (cluster, namespace) = (Cluster::connect(connection)?, args.namespace(connection));
    let inventory = Inventory::read(&cluster, namespace)?;
    let now = Timestamp::now();
    let mut report = Report { objects: inventory.owners.len(), ..Report::default() };
    let formats_change = upgrade::is_before_upgrade(&cluster)?;
    for owner in &inventory.owners {
        report.add(&owner.title(), examine(owner, inventory.health(owner), now));
        if formats_change && owner.kind == OwnerKind::ClusterBundle {
            report.add(&owner.title(), upgrade::changing_formats(owner));
        }
    }
    for what in &inventory.forbidden {
        report.not_checked(what);
    }
    webhooks::examine(&cluster, &inventory, namespace, &mut report)?;
    left_by_secretgen(&cluster, namespace, &mut report)?;

    let Report { objects, ca_bundles, mut findings } = report;
    findings.sort_by_key(|finding| finding.severity);
    match args.output {
        ReportFormat::Json => {
            output::print_json(&json!({"objects": objects, "caBundles": ca_bundles, "findings": findings}))?;
        }
        ReportFormat::Text => {
            if !findings.is_empty() {
                let rows: Vec<_> = findings.iter().map(Finding::to_row).collect();
                output::print_table(&["SEVERITY", "REASON", "OBJECT"], "SEVERITY", &rows)?;
            }
            let checked = format!("{} and {}", count(objects, "killick object"), count(ca_bundles, "caBundle"));
            output::print(&format!("{} in {checked}\n", count(findings.len(), "finding")))?;
        }
    }
    Ok(if findings.is_empty() { Outcome::Fine } else { Outcome::Findings })
}

fn examine(owner: &Owner, health: Health, now: Timestamp) -> Vec<Finding> {
    let severity = if health.tone == Tone::Bad { Severity::Error } else { Severity::Warning };
    let mut findings = Vec::new();
    // A Ready WebhookCertificate also lists the targets that it passes over.
    for failure in owner.targets().unwrap_or_default().failures {
        if health.tone == Tone::Good || !health.message.contains(&failure.message) {
            let target = title(&failure.kind, &failure.namespace.unwrap_or_default(), &failure.name);
            findings.push(Finding::new(severity, &failure.reason, format!("{target}: {}", failure.message)));
        }
    }
    let refusals = upgrade::refusals(owner);
    if health.tone != Tone::Good && (refusals.is_empty() || health.reason != reasons::INVALID_SPEC) {
        findings.insert(0, Finding { remedy: health.remedy, ..Finding::new(severity, &health.reason, health.message) });
    }
    findings.extend(refusals.into_iter().chain(upgrade::hazard(owner)).chain(expiry(owner, now)));
    findings
}

fn expiry(owner: &Owner, now: Timestamp) -> Option<Finding> {
    let end = owner.expiry()?;
    if owner.kind == OwnerKind::WebhookCertificate {
        let finding =
            Finding::new(Severity::Error, reasons::CERTIFICATE_EXPIRED, format!("its certificate expired at {end}"));
        return (end < now)
            .then(|| finding.with_remedy("a running operator renews it; see what else is reported here"));
    }
    let spec = &owner.object["spec"];
    // Do not warn about a bundle with `defaultCAs`: some public root is always near its expiry, and the user cannot
    // renew it.
    let public = spec["sources"].as_array()?.iter().any(|source| !source["defaultCAs"].is_null());
    let planned_for = spec["drop"]["expired"] == true && owner.object["status"]["certificates"] != 1;
    if public || planned_for || end.duration_since(now) > NOTICE {
        return None;
    }
    let (reason, verb) = if end < now {
        (reasons::CERTIFICATE_EXPIRED, "expired")
    } else {
        (reasons::CERTIFICATE_EXPIRES_SOON, "expires")
    };
    let finding = Finding::new(Severity::Warning, reason, format!("one of its certificates {verb} at {end}"));
    Some(finding.with_remedy("add its successor to the sources; then remove it, or set drop.expired"))
}

/// Warns about objects of secretgen-controller's other kinds when it is not running. Stopping it in favour of killick
/// leaves them with no controller.
fn left_by_secretgen(cluster: &Cluster, namespace: Option<&str>, report: &mut Report) -> anyhow::Result<()> {
    let deployments = Collection::new("apps/v1", "deployments", None);
    match cluster.list(&deployments, Some("secretgen-controller"), &|_| ())? {
        Answer::Found(found) if found.iter().all(|deployment| deployment["spec"]["replicas"] == 0) => {}
        _ => return Ok(()),
    }
    for (api_version, plural) in OTHER_SECRETGEN_KINDS {
        let Answer::Found(objects) = cluster.list(&Collection::new(api_version, plural, namespace), None, &|_| ())?
        else {
            continue;
        };
        for object in objects {
            let message = "killick does not serve this kind, and no Deployment named secretgen-controller runs";
            let remedy = "its Secret stays as it is; to have it kept current, run secretgen-controller again";
            let finding = Finding::new(Severity::Warning, reasons::UNSUPPORTED_KIND, message).with_remedy(remedy);
            report.add(&output::object_name(&object), [finding]);
        }
    }
    Ok(())
}
