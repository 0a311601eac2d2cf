//! ApplicationSet, Application and AppProject.
