//! What is shipped: the chart, its policies and RBAC, and the demo.

mod authors;
mod chart;
mod demo;
mod generated;
mod lifecycle;
mod policies;
mod rbac;
