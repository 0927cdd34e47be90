//! The JSONPath dialect of kubectl, and its expansion in text.
