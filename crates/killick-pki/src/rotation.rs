//! Issuing certificates, and the step that rotates them.
