//! The commands that explain: `status`, `doctor` and `why`, and `lint`'s agreement with the API server.

mod doctor;
mod schema;
mod served;
mod verdicts;
mod why;
