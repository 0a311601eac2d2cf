//! Carries out an Application's operation.
