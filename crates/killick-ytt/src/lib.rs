//! Evaluates ytt templates on Starlark.
