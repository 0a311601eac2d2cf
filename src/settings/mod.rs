//! Argo CD's settings.
