//! The nine promises of `docs/delivery.md`, by their numbers, and leadership.

mod leadership;
mod ownership;
mod repair;
mod resilience;
