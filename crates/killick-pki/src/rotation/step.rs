//! Decides the next write that issues, renews or rotates a webhook's certificates.

use std::collections::BTreeSet;
use std::fmt;
use std::time::Duration;

use jiff::Timestamp;

use super::authority::{Active, Authority, Phase, State};
use super::serving::{Leaf, Serving, canonical, covers};
use super::{Lifetimes, certificates, requests};
use crate::issue::{IssueError, Keyed, due, issued};
use crate::{Bundle, Certificate};

/// What the user asks for.
#[derive(Clone, Debug)]
pub struct Policy {
    names: BTreeSet<String>,
    pub(super) lifetimes: Lifetimes,
    rotate: Option<String>,
    shared: bool,
}

impl Policy {
    /// A leaf for the DNS names and IP addresses in `names`.
    pub fn new(names: &[String], lifetimes: Lifetimes) -> Self {
        Self { names: names.iter().map(|name| canonical(name)).collect(), lifetimes, rotate: None, shared: false }
    }

    /// Asks for a rotation of the CA, once for each new value.
    #[must_use]
    pub fn rotating(self, value: Option<&str>) -> Self {
        Self { rotate: value.map(str::to_owned), ..self }
    }

    /// For replicas that may want different names at once, as in a rolling update that renames a Service. Names are
    /// then added to the leaf, and those not wanted go only when it is next renewed.
    #[must_use]
    pub fn shared(self, shared: bool) -> Self {
        Self { shared, ..self }
    }

    /// Whether the leaf is good for `host`.
    pub fn covers(&self, host: &str) -> bool {
        covers(&self.names, host)
    }
}

/// One `caBundle`, as just read from the API server.
#[derive(Clone, Debug)]
pub struct Target {
    id: String,
    /// The host that it calls and its bundle.
    read: Option<(String, Vec<u8>)>,
}

impl Target {
    /// `id` is stored in the authority to record which targets hold the next CA. Make it from the object's UID, so that
    /// a recreated object counts as a new target.
    pub fn new(id: String, host: String, bundle: Vec<u8>) -> Self {
        Self { id, read: Some((host, bundle)) }
    }

    /// A target that could not be read. It holds up a rotation, as one that lacks the next CA does.
    pub fn unread() -> Self {
        Self { id: String::new(), read: None }
    }
}

/// The outcome of [`step`].
#[derive(Debug)]
pub struct Step {
    /// The write to make, and why. After it, read again and take the next step.
    pub write: Option<(Change, Write)>,
    /// Set if calls to the webhook may fail, because of this write or already before it. Warn the user.
    pub exception: Option<Exception>,
    /// With no write: when to look again, if nothing changes before.
    pub wake: Timestamp,
    /// Until when the leaf that was read works, or `None` if it does not.
    pub leaf_expiry: Option<Timestamp>,
}

/// New data for one of the two Secrets.
#[derive(Debug)]
pub enum Write {
    /// For the authority Secret.
    Authority(Authority),
    /// For the serving Secret.
    Serving(Serving),
}

/// What a write does. `Display` gives a phrase for people.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    /// Makes the first authority, or one in place of a lost one.
    Create,
    /// Writes the state of an authority that has none.
    Adopt,
    /// Adds the next CA.
    Stage,
    /// Records that every target has the next CA.
    Settle,
    /// Restarts the settle or drain wait, because a target is new or lacks the next CA, or the leaf is no longer from
    /// the active CA.
    Restart,
    /// Makes the next CA the active one, and erases the old key.
    Switch,
    /// Records that the leaf is from the active CA.
    Drain,
    /// Drops the old CA.
    Retire,
    /// Replaces a leaf that is missing, has other names or is not from the active CA.
    Issue,
    /// Replaces a leaf that is two thirds through its lifetime.
    Renew,
    /// Brings `ca.crt` up to date, and leaves the leaf alone.
    Publish,
}

/// A case in which requests may fail. `Display` gives a sentence for people.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exception {
    /// The old CA is about to end, and the next one has not settled in every target.
    Forced,
    /// The leaf or the CA was not renewed when due, as after downtime, and has expired or is about to.
    Expired,
    /// There is no key for the CA that the targets trust, and no working leaf from it to serve during a rotation.
    Unusable,
}

/// Decides the next write. See the [module](super) for what the caller must do.
pub fn step(
    policy: &Policy,
    targets: &[Target],
    serving: &Serving,
    authority: Option<&Authority>,
    now: Timestamp,
) -> Result<Step, IssueError> {
    let seen = Seen { policy, targets, serving, leaf: serving.leaf(), now };
    let mut step = match authority {
        None => seen.create()?,
        Some(authority) if authority.state.is_missing => {
            seen.store(Change::Adopt, Authority { state: seen.first_state(), ..authority.clone() }, None)
        }
        Some(authority) => seen.advance(authority)?,
    };
    // With no authority yet, verify the leaf against `ca.crt`. A pod must be able to serve before the authority Secret
    // exists, since the pod's own webhook may have to admit that Secret.
    let roots = authority.map_or_else(|| certificates(serving.ca()), Authority::signers);
    step.leaf_expiry = seen.works_until(&roots).filter(|end| now < *end);
    Ok(step)
}

struct Seen<'a> {
    policy: &'a Policy,
    targets: &'a [Target],
    serving: &'a Serving,
    leaf: Option<Leaf>,
    now: Timestamp,
}

/// Tells whether a time has been reached, and keeps the earliest one still ahead for [`Step::wake`].
struct Alarm {
    now: Timestamp,
    wake: Timestamp,
}

impl Alarm {
    fn reached(&mut self, time: Timestamp) -> bool {
        if self.now < time {
            self.wake = self.wake.min(time);
        }
        self.now >= time
    }
}

impl Seen<'_> {
    fn first_state(&self) -> State {
        let trusts_something =
            |target: &Target| target.read.as_ref().is_none_or(|(_, bundle)| !certificates::<Bundle>(bundle).is_empty());
        // If a leaf exists, keep the targets' current CAs even when no known target has any: a target that asks for
        // injection later may hold that leaf's CA.
        let keep_foreign = !self.serving.certificate().is_empty() || self.targets.iter().any(trusts_something);
        State { keep_foreign, rotate: self.policy.rotate.clone(), ..State::default() }
    }

    fn create(&self) -> Result<Step, IssueError> {
        let state = self.first_state();
        let inherited: Bundle = certificates(self.serving.ca());
        let (active, next, exception) = if self.works_until(&inherited).is_some_and(|end| self.now < end) {
            (Active::Keyless(inherited), Some(self.new_ca()?), None)
        } else {
            (Active::Own(self.new_ca()?), None, state.keep_foreign.then_some(Exception::Unusable))
        };
        Ok(self.store(Change::Create, Authority { active, next, retiring: Bundle::default(), state }, exception))
    }

    fn advance(&self, authority: &Authority) -> Result<Step, IssueError> {
        let mut alarm = Alarm { now: self.now, wake: Timestamp::MAX };
        // Without the CA's key the leaf cannot be renewed, so the rotation must finish before the leaf expires.
        let end = match &authority.active {
            Active::Own(ca) => ca.certificate.not_after(),
            Active::Keyless(roots) => match self.works_until(roots) {
                Some(end) => end,
                None => return self.switch(authority, Some(Exception::Unusable)),
            },
        };
        if alarm.reached(end) {
            return self.switch(authority, Some(Exception::Expired));
        }
        if let Some(step) = self.rotate(authority, end, &mut alarm)? {
            return Ok(step);
        }
        if let Some(ca) = authority.active.own()
            && let Some(step) = self.keep_leaf(authority, ca, &mut alarm)?
        {
            return Ok(step);
        }
        // ca.crt is the whole bundle, so that it can stand in for an authority that is lost in mid-rotation.
        let published = self.serving.with_ca(&authority.bundle());
        let write = (published != *self.serving).then_some((Change::Publish, Write::Serving(published)));
        Ok(Step { write, exception: None, wake: alarm.wake, leaf_expiry: None })
    }

    /// Moves a rotation one step, from Steady through Staged and Settling to the switch. `end` is when the active CA
    /// stops being usable.
    fn rotate(&self, authority: &Authority, end: Timestamp, alarm: &mut Alarm) -> Result<Option<Step>, IssueError> {
        let lifetimes = self.policy.lifetimes;
        let (mut changed, state) = (authority.clone(), &authority.state);
        changed.state.unsettle();
        let everywhere = authority.next.as_ref().is_some_and(|next| {
            let pem = next.certificate.pem();
            let holds = |(_, bundle): &(String, Vec<u8>)| String::from_utf8_lossy(bundle).contains(&pem);
            self.targets.iter().all(|target| target.read.as_ref().is_some_and(holds))
        });
        let agrees = everywhere && self.targets.iter().all(|target| state.settling_targets.contains(&target.id));
        // If a rotation is blocked for so long that the next CA is itself due for renewal, stage a new one.
        let newest = authority.next.as_ref().or(authority.active.own());
        let spent = newest.is_none_or(|ca| alarm.reached(ca_due(&ca.certificate, lifetimes.authority())))
            || (authority.next.is_none() && alarm.reached(end - lifetimes.settle() - lifetimes.drain()));
        let settled = state.settling_since.is_some_and(|since| alarm.reached(after(since, lifetimes.settle())));
        if agrees && settled && !spent {
            return self.switch(authority, None).map(Some);
        }
        if let Some(next) = &authority.next {
            let left = end.duration_since(issued(&next.certificate)).try_into().unwrap_or_default();
            if alarm.reached(end - lifetimes.margin(left)) {
                return self.switch(authority, Some(Exception::Forced)).map(Some);
            }
        }
        let asked = self.policy.rotate.is_some() && self.policy.rotate != state.rotate;
        let change = if spent || (asked && authority.phase() == Phase::Steady) {
            changed.next = Some(self.new_ca()?);
            changed.state.rotate = self.policy.rotate.clone().or(changed.state.rotate);
            Change::Stage
        } else if state.settling_since.is_some() && !agrees {
            Change::Restart
        } else if state.settling_since.is_none() && everywhere {
            changed.state.settling_since = Some(self.now);
            changed.state.settling_targets = self.targets.iter().map(|target| target.id.clone()).collect();
            Change::Settle
        } else {
            return Ok(None);
        };
        Ok(Some(self.store(change, changed, None)))
    }

    fn switch(&self, authority: &Authority, exception: Option<Exception>) -> Result<Step, IssueError> {
        let lasts = |ca: &Keyed| self.now < ca.certificate.not_after();
        let active = Active::Own(authority.next.clone().filter(lasts).map_or_else(|| self.new_ca(), Ok)?);
        let retiring = authority.signers().into_iter().filter(|ca| self.now < ca.not_after()).collect();
        let mut state = State { draining_since: None, ..authority.state.clone() };
        state.unsettle();
        Ok(self.store(Change::Switch, Authority { active, next: None, retiring, state }, exception))
    }

    /// Keeps a leaf from the active CA in the serving Secret, and drops older CAs once it has been there long enough.
    fn keep_leaf(&self, authority: &Authority, ca: &Keyed, alarm: &mut Alarm) -> Result<Option<Step>, IssueError> {
        let lifetimes = self.policy.lifetimes;
        let mut changed = authority.clone();
        let draining_since = changed.state.draining_since.take();
        let roots = authority.active.certificates();
        let current = self.leaf.as_ref().filter(|leaf| leaf.paired && leaf.trusted_until(&roots).is_some());
        if current.is_none() && draining_since.is_some() {
            return Ok(Some(self.store(Change::Restart, changed, None)));
        }
        let mut names = self.policy.names.clone();
        names.extend(current.filter(|_| self.policy.shared).map(Leaf::names).unwrap_or_default());
        let reissue = match current.filter(|leaf| leaf.names() == names).map(|leaf| &leaf.certificate) {
            None => Some(Change::Issue),
            // Do not renew a leaf that expires with its CA: a new leaf from that CA would last no longer.
            Some(leaf) => (leaf.not_after() < ca.certificate.not_after()
                && alarm.reached(due(leaf, lifetimes.certificate())))
            .then_some(Change::Renew),
        };
        if let Some(change) = reissue {
            let names = Vec::from_iter(if change == Change::Renew { self.policy.names.clone() } else { names });
            let serving = Serving::new(
                ca.new_leaf(&requests::leaf(&names, lifetimes.certificate()), self.now)?,
                &authority.bundle(),
            );
            let late = current.is_some_and(|leaf| leaf.certificate.not_after() <= self.now + lifetimes.drain());
            return Ok(Some(self.write(change, Write::Serving(serving), late.then_some(Exception::Expired))));
        }
        let change = match draining_since {
            None if authority.has_leftovers() => {
                changed.state.draining_since = Some(self.now);
                Change::Drain
            }
            Some(since) if alarm.reached(after(since, lifetimes.drain())) => {
                changed.retiring = Bundle::default();
                changed.state.keep_foreign = false;
                Change::Retire
            }
            _ => return Ok(None),
        };
        Ok(Some(self.store(change, changed, None)))
    }

    /// Until when the leaf verifies under `roots`, if it is good for every host that a target calls.
    ///
    /// It need not have all of the policy's names: a Helm hook's leaf rarely has the long form of a Service's name.
    fn works_until(&self, roots: &Bundle) -> Option<Timestamp> {
        let leaf = self.leaf.as_ref()?;
        let names = leaf.names();
        let mut called = self.targets.iter().filter_map(|target| target.read.as_ref());
        let named =
            called.all(|(host, _)| covers(&names, host)) && self.policy.names.iter().any(|name| covers(&names, name));
        leaf.trusted_until(roots).filter(|_| named)
    }

    fn new_ca(&self) -> Result<Keyed, IssueError> {
        Keyed::new_ca(&requests::ca(self.policy.lifetimes.authority()), self.now)
    }

    fn store(&self, change: Change, authority: Authority, exception: Option<Exception>) -> Step {
        self.write(change, Write::Authority(authority), exception)
    }

    fn write(&self, change: Change, write: Write, exception: Option<Exception>) -> Step {
        Step { write: Some((change, write)), exception, wake: self.now, leaf_expiry: None }
    }
}

/// A CA that a user has supplied may be years older than `lifetime`, and is still used until it nears its own end.
fn ca_due(ca: &Certificate, lifetime: Duration) -> Timestamp {
    if requests::is_own_ca(ca) {
        return due(ca, lifetime);
    }
    due(ca, Duration::MAX).max(ca.not_after().checked_sub(lifetime / 3).unwrap_or(Timestamp::MIN))
}

/// A stored time can be anything, and adding to it must not panic.
fn after(stored: Timestamp, wait: Duration) -> Timestamp {
    stored.checked_add(wait).unwrap_or(Timestamp::MAX)
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Create => "created the authority",
            Self::Adopt => "took the CA that was in the authority Secret",
            Self::Stage => "added the next CA",
            Self::Settle => "every target has the next CA",
            Self::Restart => "a target or the certificate went back, so the wait starts again",
            Self::Switch => "switched to the next CA",
            Self::Drain => "the certificate is from the new CA",
            Self::Retire => "dropped the old CA",
            Self::Issue => "issued a certificate",
            Self::Renew => "renewed the certificate",
            Self::Publish => "updated ca.crt",
        })
    }
}

impl fmt::Display for Exception {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Forced => {
                "The old CA is about to expire, so the new one took over before it had settled in every target. \
                 Calls through a target that lacks it fail."
            }
            Self::Expired => {
                "The certificate or its CA was not renewed in time, and was replaced with no waits. \
                 Calls may fail until every pod has loaded the new certificate."
            }
            Self::Unusable => {
                "There was no working certificate with its ca.crt to rotate from, so a new CA took over at once. \
                 Calls may fail until every API server has seen it."
            }
        })
    }
}
