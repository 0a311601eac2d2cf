//! The pass over an Application that is being deleted: what must come first, then the cascade.

use std::sync::Arc;
use std::time::Duration;

use appset_crds::Application;

use super::{Pass, RECHECK};
use crate::api::{self, RawObject};
use crate::application::operation::Progress;
use crate::application::{SaveError, WAITING_FOR_DEPENDENCIES, deletion};
use crate::guard;

/// One change deletes and creates Applications one by one. This is the time for the rest of it to arrive.
const REST_OF_THE_CHANGE: Duration = Duration::from_secs(3);

impl Pass<'_> {
    pub(super) async fn remove(&mut self, object: Arc<RawObject>, app: Application) -> Result<(), SaveError> {
        let controller = self.controller;
        let (context, name) = (&*controller.context, &object.name);
        let mut draft = self.draft(object.clone(), &app);

        let (going_first, has_dependents) = {
            let graph = controller.dependencies.lock();
            let is_deleting = |other: &&_| context.hub.applications.get(other).is_some_and(|other| other.deleting);
            // In a cycle nobody can go first.
            let first = graph.needed_by(name).filter(is_deleting).filter(|other| graph.chain(name, other).is_none());
            (first.map(ToString::to_string).collect::<Vec<_>>(), graph.needed_by(name).next().is_some())
        };
        let waiting = (!going_first.is_empty())
            .then(|| format!("waiting for the deletion of its dependents: {}", guard::some_of(&going_first, 20, ", ")));
        draft.set_condition(WAITING_FOR_DEPENDENCIES, waiting);

        // A parent prunes a renamed child before it creates the successor.
        let has_parent = context.settings.current().tracking.owner(&object.value()).is_some();
        let age = app.metadata.deletion_timestamp.as_deref().and_then(api::age).unwrap_or(REST_OF_THE_CHANGE);
        let server = self.memo.server.as_deref();
        if (has_dependents || has_parent) && age < REST_OF_THE_CHANGE {
            self.again_in(REST_OF_THE_CHANGE - age);
        } else if server.is_some_and(|server| !controller.claims.are_known(server, name)) {
            self.again_in(RECHECK);
        } else if going_first.is_empty() {
            let cascade = deletion::finalize(context, &app, &mut draft, &controller.claims);
            if let Progress::Waiting(Some(delay)) = Box::pin(cascade).await? {
                self.again_in(delay);
            }
        }
        self.finish(&app, draft).await
    }
}
