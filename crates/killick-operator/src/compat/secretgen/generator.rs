//! Password, RSAKey, SSHKey and Certificate. Each makes its Secret once, and never writes it again.

use std::sync::Arc;

use futures::future::BoxFuture;
use jiff::Timestamp;
use killick_api::kinds::OwnerKind;
use killick_api::reasons;
use killick_pki::certify::Application;
use killick_pki::key::{Algorithm, PrivateKey, fill_randomly};
use killick_pki::openssh;
use killick_retry::backoff;
use serde_json::Value;

use super::expansion::expand;
use super::inheritance::inherited;
use super::recipe::{Made, Recipe};
use super::status;
use crate::compat::fields::invalid;
use crate::deliver::journal::{Action, Line};
use crate::deliver::{Adoption, Content, Order, Output, Report, Scope, marks, write_secret};
use crate::engine::controller::{Acting, Controller, Entry, Plan};
use crate::engine::term::Term;
use crate::inputs::Inputs;
use crate::inputs::triggers::Subscription;
use crate::kinds::generated::draw::{self, Symbols};
use crate::kinds::generated::issuer::Issuer;
use crate::kinds::generated::keys::{KeyMaker, SlowKeys, failed};
use crate::kinds::generated::making::{self, Attempts, STAND_IN};
use crate::model::object::{Body, DataKind, Key, Metadata, Object, OwnerReference};
use crate::model::owner_object::OwnerObject;
use crate::model::problem::Problem;
use crate::model::readiness::{Readiness, State};

// How the messages start that tell of a Secret which has existed. Status is the only memory of that, so they are a stored
// format.
const LOST: &str = "The Secret was deleted";
const EXPIRED: &str = "The certificate expired";

pub(super) fn entry(kind: OwnerKind, keys: Arc<KeyMaker>) -> Entry {
    let controller = Box::new(move || Box::new(Generator { keys: keys.clone(), ..Generator::default() }) as _);
    Entry { kind, watches: &[DataKind::Secret], controller, on_version: None }
}

#[derive(Default)]
struct Generator {
    keys: Arc<KeyMaker>,
    slow_keys: SlowKeys,
    due: Option<Box<Due>>,
    has_existed: bool,
    attempts: Attempts,
}

/// A Secret that is to be made.
struct Due {
    recipe: Recipe,
    issuer: Option<Issuer>,
    metadata: Metadata,
}

fn key_of(object: &OwnerObject) -> Key {
    Key::new(DataKind::Secret, &object.owner.id.location, &object.owner.id.name)
}

fn recipe(object: &OwnerObject) -> Result<Recipe, Problem> {
    Recipe::read(object.owner.kind, &object.field("spec")?).map_err(invalid)
}

fn outline(object: &OwnerObject) -> Order {
    let key = key_of(object);
    let mut order = Order::new(object.owner.clone(), Adoption::Never, None);
    if let Ok(Recipe { made: Made::Certificate { ca: Some(ca), .. }, .. }) = recipe(object) {
        order.sources.insert(Key::new(key.kind, &key.location, &ca));
    }
    order.outputs.push(Output::new(key.kind, &key.name, Scope::At(key.location.clone()), None));
    order
}

fn status_tells_of_a_secret(object: &OwnerObject) -> bool {
    Readiness::of(object.owner.kind, &object.status())
        .is_some_and(|it| it.state == State::Ready || it.message.starts_with(LOST) || it.message.starts_with(EXPIRED))
}

fn loss(object: &OwnerObject) -> Problem {
    let kind = object.owner.kind.row().name;
    Problem::new(
        reasons::SECRET_LOST,
        format!("{LOST}. Restore it, or for a new value delete this {kind} and create it again"),
    )
}

/// When the certificate in the Secret expires, if the object is a Certificate.
fn expiry(object: &OwnerObject, secret: &Object) -> Option<Timestamp> {
    let recipe = recipe(object).ok().filter(|it| matches!(it.made, Made::Certificate { .. }))?;
    let files = recipe
        .data
        .iter()
        .filter(|(_, text)| text.contains("$(certificate)"))
        .filter_map(|(key, _)| secret.body.get(key));
    files.filter_map(|file| Some(killick_pki::read(file).ok()?.certificates.first()?.not_after())).min()
}

fn body(recipe: &Recipe, values: &[&str]) -> Body {
    let variables: Vec<_> = recipe.made.variables().iter().copied().zip(values.iter().copied()).collect();
    let binary = recipe.data.iter().map(|(key, text)| (key.clone(), expand(text, &variables).into())).collect();
    Body { type_or_signer: recipe.secret_type.clone(), binary, ..Body::default() }
}

impl Controller for Generator {
    fn outline(&self, object: &OwnerObject) -> Result<Order, Problem> {
        Ok(outline(object))
    }

    fn plan<'a>(&'a mut self, object: &'a OwnerObject, inputs: &'a dyn Inputs) -> BoxFuture<'a, Plan> {
        (self.due, self.attempts.trouble) = (None, None);
        Box::pin(async move {
            let mut plan = Plan { order: Some(making::order_for_delivery(outline(object))), ..Plan::default() };
            plan.problem = self.look(object, inputs, &mut plan).await.err();
            plan
        })
    }

    fn act<'a>(&'a mut self, object: &'a OwnerObject, term: &'a Arc<Term>, wakes: &'a Subscription) -> Acting<'a> {
        Box::pin(async move {
            let Some(due) = self.due.take() else { return Ok(None) };
            let wanted = Vec::from_iter(algorithm(&due.recipe.made));
            let result =
                match self.slow_keys.take(wanted, &self.keys, &object.owner.id.location, &term.tasks, &wakes.wake) {
                    Some(Ok(mut keys)) => self.create(object, term, *due, keys.pop()).await,
                    Some(Err(problem)) => Err(problem),
                    None => {
                        self.attempts.await_keys();
                        return Ok(None);
                    }
                };
            Ok(self.attempts.take(result))
        })
    }

    fn status(&self, object: &OwnerObject, problem: Option<&Problem>, report: &Report) -> Value {
        match problem.or(self.attempts.trouble.as_ref()) {
            Some(Problem { reason: reasons::DELIVERING, .. }) => object.status(),
            // Status is the only record that the Secret has existed, so a passing error must not overwrite it.
            Some(Problem { message, .. })
                if status_tells_of_a_secret(object) && !message.starts_with(LOST) && !message.starts_with(EXPIRED) =>
            {
                object.status()
            }
            problem => status::of(object, problem, report, None),
        }
    }
}

impl Generator {
    async fn look(&mut self, object: &OwnerObject, inputs: &dyn Inputs, plan: &mut Plan) -> Result<(), Problem> {
        let key = key_of(object);
        if let Some(secret) = inputs.get(&key).await? {
            let is_of_a_former_self =
                |it: &OwnerReference| object.owner.id.is_named_by(it, &key.location) && it.uid != object.owner.uid;
            if secret.metadata.controller().is_some_and(is_of_a_former_self) {
                // The object was deleted and made again, and the garbage collector has yet to remove the old Secret.
                return Err(Problem::new(reasons::DELIVERING, format!("{key} is about to be deleted")));
            }
            self.has_existed = true;
            let (end, now) = (expiry(object, &secret), inputs.now());
            plan.requeue_after = end.filter(|end| *end > now).map(|end| backoff::until(end, now));
            let remedy = "For a new one, delete this Certificate and create it again";
            let expired = |end| Problem::new(reasons::CERTIFICATE_EXPIRED, format!("{EXPIRED} at {end}. {remedy}"));
            return end.filter(|end| *end <= now).map(expired).map_or(Ok(()), Err);
        } else if self.has_existed || status_tells_of_a_secret(object) {
            return Err(loss(object));
        }
        let (recipe, order, mut issuer) = (recipe(object)?, outline(object), None);
        if let (Made::Certificate { holder, .. }, Some(key)) = (&recipe.made, order.sources.first()) {
            let mut body = inputs.get(key).await?.map(|it| it.body);
            // secretgen-controller reads only its own keys, whatever else the Secret has.
            if let Some(body) = body.as_mut().filter(|it| it.get("crt.pem").is_some()) {
                body.retain(|key| key.ends_with(".pem"));
            }
            issuer = Some(Issuer::read(key, body.as_ref(), holder.is_ca, inputs.now())?);
        }
        let mut given = inherited(&object.header.metadata);
        given.labels.extend(recipe.metadata.labels.clone());
        given.annotations.extend(recipe.metadata.annotations.clone());
        // The keys that hold a variable are those in which two renderings differ.
        let (shown, other) = (body(&recipe, &[STAND_IN; 2]), body(&recipe, &[""; 2]));
        let drawn = shown
            .binary
            .iter()
            .filter(|(key, value)| other.binary[*key] != **value)
            .map(|(key, _)| key.clone())
            .collect();
        let content = Content::new(key.kind, given, None, shown.clone())?;
        let output = Output::new(key.kind, &key.name, Scope::At(key.location.clone()), Some(content));
        let metadata = marks::wanted(&Metadata::default(), &key, &order, Some(&output));
        plan.making = Some(making::of(&key, None, metadata.clone(), shown, drawn));
        self.due = Some(Box::new(Due { recipe, issuer, metadata }));
        Ok(())
    }

    async fn create(
        &mut self,
        object: &OwnerObject,
        term: &Term,
        Due { recipe, issuer, metadata }: Due,
        private_key: Option<PrivateKey>,
    ) -> Result<(), Problem> {
        let (key, id) = (key_of(object), &object.owner.id);
        let make = move || Ok(body(&recipe, &draw(&recipe.made, issuer, private_key)?.each_ref().map(String::as_str)));
        let (body, api) = (self.keys.run_quick(&key.location, make).await?, term.inputs.api_for(id));
        if status_tells_of_a_secret(&making::read_unchanged(&api, object).await?) {
            return Err(loss(object));
        }
        write_secret(&api, id, &key, None, &metadata, &body).await?;
        self.has_existed = true;
        let line = Line::new(Action::Delivered, key.location.stored().to_owned());
        term.deliverer.record(id, &object.owner.uid, Line { keys: making::changed_keys(None, &body), ..line });
        Ok(())
    }
}

fn algorithm(made: &Made) -> Option<Algorithm> {
    match made {
        Made::Password(_) => None,
        Made::RsaKey | Made::SshKey => Some(Algorithm::Rsa2048),
        Made::Certificate { .. } => Some(Algorithm::Rsa3072),
    }
}

/// In the order of [`Made::variables`]. `private_key` is of the [`algorithm`].
fn draw(made: &Made, issuer: Option<Issuer>, private_key: Option<PrivateKey>) -> Result<[String; 2], Problem> {
    if let Made::Password(recipe) = made {
        return Ok([draw::password(recipe, Symbols::Exactly, &mut fill_randomly), String::new()]);
    }
    let unusable = || failed("the new key cannot be written down");
    let private_key = private_key.ok_or_else(unusable)?;
    let pem = private_key.pkcs1_pem().ok_or_else(unusable)?;
    let public = match made {
        Made::Certificate { holder, lifetime, .. } => {
            let application = Application { holder: holder.clone(), renews: None, issuer: issuer.map(|it| it.pair) };
            let now = Timestamp::now();
            application.sign(&private_key, now, now.checked_add(*lifetime).map_err(failed)?).map_err(failed)?.pem()
        }
        Made::SshKey => openssh::authorized_key(pem.as_bytes()).ok_or_else(unusable)?,
        _ => private_key.public_pem(),
    };
    Ok([pem, public])
}
