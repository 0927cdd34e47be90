//! The promises of `docs/delivery.md`, by their numbers, and leadership.

mod every_kind;
mod journal;
mod leadership;
mod losses;
mod ownership;
mod repair;
mod resilience;
mod seals;
mod truth;
