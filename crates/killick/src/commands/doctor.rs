//! `killick doctor`.

mod orphans;
mod report;
mod restarts;
mod upgrade;
mod webhooks;

use jiff::{SignedDuration, Timestamp};
use killick_api::annotations::ACCEPT_FROM;
use killick_api::kinds::OwnerKind;
use killick_api::{Targets, reasons};
use killick_operator::preview::sources::pushing_namespaces;
use serde_json::json;

use self::report::Report;
use crate::cluster::connection::Connection;
use crate::cluster::health::Health;
use crate::cluster::inventory::{Inventory, Owner, title};
use crate::cluster::kept::Kept;
use crate::cluster::leaders::time;
use crate::cluster::reader::{Answer, Cluster, Collection};
use crate::flags::ReportFlags;
use crate::outcome::Outcome;
use crate::output::{self, Finding, ReportFormat, Severity, Tone, count};

const NOTICE: SignedDuration = SignedDuration::from_hours(30 * 24);
/// Shorter, since a certificate of 90 days is commonly renewed with 30 left.
const LEAF_NOTICE: SignedDuration = SignedDuration::from_hours(14 * 24);

pub(crate) fn run(args: ReportFlags, connection: &Connection) -> anyhow::Result<Outcome> {
    let (cluster, namespace) = (Cluster::connect(connection)?, args.namespace(connection));
    let inventory = Inventory::read(&cluster, namespace)?;
    let now = Timestamp::now();
    let mut report = Report { objects: inventory.owners.len(), ..Report::default() };
    let is_before_upgrade = upgrade::is_before_upgrade(&cluster)?;
    for owner in &inventory.owners {
        report.add(&owner.title(), examine(owner, inventory.health(owner), now));
        if is_before_upgrade && owner.kind == OwnerKind::ClusterBundle {
            report.add(&owner.title(), upgrade::changing_formats(owner));
        }
        report.add(&owner.title(), upgrade::needs_exact_consent(owner).filter(|_| is_before_upgrade));
    }
    let (kept, unlisted) = Kept::list(&cluster, namespace)?;
    // No finding, since an account that is only to run `doctor` should need no right on Secrets.
    if let Some(what) = unlisted {
        output::eprint_line(&format!("warning: you may not list {what}"));
    }
    for kept in kept {
        report.objects += 1;
        report.add(&kept.title(), examine_kept(&kept, now));
    }
    for what in &inventory.forbidden {
        report.not_checked(what);
    }
    webhooks::examine(&cluster, &inventory, namespace, &mut report)?;
    orphans::examine(&cluster, &inventory, namespace, &mut report)?;
    restarts::examine(&cluster, namespace, &mut report)?;
    left_by_secretgen(&cluster, &inventory, &mut report)?;

    let push_from = cluster.block_on(pushing_namespaces(&cluster.access()?))?;
    let Report { objects, ca_bundles, mut findings } = report;
    findings.sort_by_key(|finding| finding.severity);
    match args.output {
        ReportFormat::Json => {
            let mut all = json!({"objects": objects, "caBundles": ca_bundles, "findings": findings});
            if !push_from.is_empty() {
                all["pushFrom"] = json!(push_from);
            }
            output::print_json(&all)?;
        }
        ReportFormat::Text => {
            if !findings.is_empty() {
                let rows: Vec<_> = findings.iter().map(Finding::to_row).collect();
                output::print_table(&["SEVERITY", "REASON", "OBJECT"], "SEVERITY", &rows)?;
            }
            if !push_from.is_empty() {
                let names = output::plain(&Vec::from_iter(push_from).join(",")).to_string();
                output::print(&format!(
                    "Sources push with reflector's or replicator's annotations: --push-from={names}\n"
                ))?;
            }
            let checked = format!("{} and {}", count(objects, "killick object"), count(ca_bundles, "caBundle"));
            output::print(&format!("{} in {checked}\n", count(findings.len(), "finding")))?;
        }
    }
    Ok(if findings.is_empty() { Outcome::Fine } else { Outcome::Findings })
}

fn examine(owner: &Owner, health: Health, now: Timestamp) -> Vec<Finding> {
    let mut findings = failures(owner.targets().unwrap_or_default(), &health);
    findings.extend(
        (health.tone == Tone::Good
            && owner.object["spec"]["target"]["onRequest"] != true
            && owner.kind.dialect().is_none())
        .then(|| without_targets(owner, &health))
        .flatten(),
    );
    let refusals = upgrade::refusals(owner);
    if health.tone != Tone::Good && (refusals.is_empty() || health.reason != reasons::INVALID_SPEC) {
        findings.insert(0, unwell(health));
    }
    findings.extend(refusals.into_iter().chain(upgrade::hazard(owner)).chain(expiry(owner, now)));
    findings
}

fn examine_kept(kept: &Kept, now: Timestamp) -> Vec<Finding> {
    let (health, status) = (kept.health(now), kept.status.clone().unwrap_or_default());
    let failures = failures(status.targets, &health);
    let expired = expired_leaf(status.certificate_expiry, "sidecar or library", now);
    (health.tone != Tone::Good).then(|| unwell(health)).into_iter().chain(failures).chain(expired).collect()
}

fn severity(health: &Health) -> Severity {
    if health.tone == Tone::Bad { Severity::Error } else { Severity::Warning }
}

fn unwell(health: Health) -> Finding {
    Finding { remedy: health.remedy.clone(), ..Finding::new(severity(&health), &health.reason, health.message) }
}

/// Those that `health` does not name. A Ready WebhookCertificate also lists the targets that it passes over.
fn failures(targets: Targets, health: &Health) -> Vec<Finding> {
    let untold =
        targets.failures.into_iter().filter(|it| health.tone == Tone::Good || !health.message.contains(&it.message));
    untold
        .map(|failure| {
            let target = title(&failure.kind, &failure.namespace.unwrap_or_default(), &failure.name);
            Finding::new(severity(health), &failure.reason, format!("{target}: {}", failure.message))
        })
        .collect()
}

fn expired_leaf(end: Option<Timestamp>, keeper: &str, now: Timestamp) -> Option<Finding> {
    let message = format!("its certificate expired at {}", end.filter(|end| *end < now)?);
    let finding = Finding::new(Severity::Error, reasons::CERTIFICATE_EXPIRED, message);
    Some(finding.with_remedy(format!("a running {keeper} renews it; see what else is reported here")))
}

/// Such an owner is Ready, and is most often a slip in a selector.
fn without_targets(owner: &Owner, health: &Health) -> Option<Finding> {
    let (targets, target) = (owner.targets().unwrap_or_default(), &owner.object["spec"]["target"]);
    let has_only_trust_bundle = targets.desired == 1
        && target["clusterTrustBundle"].is_object()
        && (target["configMap"].is_array() || target["secret"].is_array());
    if !health.message.starts_with(killick_operator::NO_TARGETS) && !has_only_trust_bundle {
        return None;
    }
    Some(match targets.declined.unwrap_or_default() {
        0 => Finding::new(Severity::Warning, reasons::NO_TARGETS, "it selects no namespace")
            .with_remedy("check its names and its selector"),
        declined => Finding::new(
            Severity::Warning,
            reasons::ALL_DECLINED,
            format!("it selects no namespace that accepts it, and {} would not", count(declined, "namespace")),
        )
        .with_remedy(format!(
            "check its selector, and that the namespaces it is meant for have {} in their annotation {ACCEPT_FROM}",
            owner.namespace().unwrap_or_default()
        )),
    })
}

fn expiry(owner: &Owner, now: Timestamp) -> Option<Finding> {
    if owner.kind == OwnerKind::WebhookCertificate {
        return expired_leaf(owner.expiry(), "operator", now);
    }
    let (field, notice, remedy) = match owner.kind {
        // Not `earliestExpiry`: some public root is always near its end, and the user cannot renew it.
        OwnerKind::ClusterBundle | OwnerKind::SyncedBundle => {
            ("ownExpiry", NOTICE, "add its successor to the sources; then remove it, or set drop.expired")
        }
        _ => ("earliestExpiry", LEAF_NOTICE, "renew the certificate in its source"),
    };
    let end = time(&owner.object["status"][field]).filter(|end| end.duration_since(now) <= notice)?;
    let (reason, verb) = if end < now {
        (reasons::CERTIFICATE_EXPIRED, "expired")
    } else {
        (reasons::CERTIFICATE_EXPIRES_SOON, "expires")
    };
    let finding = Finding::new(Severity::Warning, reason, format!("one of its certificates {verb} at {end}"));
    Some(finding.with_remedy(remedy))
}

/// Warns about secretgen-controller's objects that neither it nor killick serves. Their status still says that all is well.
fn left_by_secretgen(cluster: &Cluster, inventory: &Inventory, report: &mut Report) -> anyhow::Result<()> {
    let is_left = |it: &&Owner| {
        it.kind.flag_value() == "secretgen" && inventory.leader(it).is_none() && inventory.health(it).tone == Tone::Good
    };
    let left: Vec<_> = inventory.owners.iter().filter(is_left).collect();
    let deployments = Collection::new("apps/v1", "deployments", None);
    let is_stopped = |found: Vec<serde_json::Value>| found.iter().all(|deployment| deployment["spec"]["replicas"] == 0);
    if !left.is_empty()
        && let Answer::Found(found) = cluster.list(&deployments, Some("secretgen-controller"), &|_| ())?
        && is_stopped(found)
    {
        for owner in left {
            let message = "killick is not set to serve this kind, and no Deployment named secretgen-controller runs";
            let remedy = "its Secret stays as it is; to have it kept current, set the chart value compat.secretgen";
            report.add(
                &owner.title(),
                [Finding::new(Severity::Warning, reasons::UNSUPPORTED_KIND, message).with_remedy(remedy)],
            );
        }
    }
    Ok(())
}
