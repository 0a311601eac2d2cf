//! `--resources` against a cluster: what goes with each deleted Application.

use std::sync::Arc;

use appset_crds::names;

use super::cluster::Preview;
use super::report::{Action, Change, Report, resource_name};
use super::set::{cascades, takes_applications_along};
use crate::api::{ObjectName, RawObject};
use crate::application::compare::tracked;
use crate::application::{Target, is_kept};
use crate::cli::Failure;
use crate::cli::generate::findings::Findings;
use crate::cluster::Live;

impl Preview<'_> {
    /// Lists the objects that go with each deleted Application, and so on down through the Applications among them.
    pub(super) async fn add_cascades(&self, report: &mut Report, findings: &mut Findings) {
        let leaving = report.applications.iter().filter(|(_, change)| change.action.deletes());
        let mut leaving: Vec<_> = leaving.map(|(name, change)| (name.clone(), change.action)).collect();
        while let Some((name, action)) = leaving.pop() {
            let stored = self.context.hub.applications.get(&name);
            let Some(stored) = stored.filter(|stored| cascades(&stored.value())) else { continue };
            let (destination, objects) = match self.cascade(stored).await {
                Ok(found) => found,
                // A cluster that is gone or broken is a common reason to delete its Applications.
                Err(error) => {
                    findings.warnings.push(format!("Application {name}: cannot list what goes with it: {error}"));
                    continue;
                }
            };
            let deletion = |live: &Arc<Live>| (resource_name(&live.key, &destination), Change::bare(Action::Delete));
            report.add_resources(&name, objects.iter().map(deletion).collect());
            for child in objects.iter().flat_map(|live| self.taken_along(live)) {
                if !child.deleting && !report.action(&child.name).is_some_and(Action::deletes) {
                    report.applications.insert(child.name.clone(), Change::bare(action));
                    leaving.push((child.name.clone(), action));
                }
            }
        }
    }

    /// The Application's destination namespace, and the live objects that its deletion would delete.
    async fn cascade(&self, stored: Arc<RawObject>) -> Result<(String, Vec<Arc<Live>>), Failure> {
        let app = stored.decode()?;
        let target = Target::new(self.context, stored, app)?;
        let mut objects = tracked(&target).await?;
        objects.retain(|live| !is_kept(&live.value(), target.app.spec.sync_options()));
        Ok((target.app.spec.destination.namespace, objects))
    }

    /// The Applications that go when this object does: itself, or those of its set.
    fn taken_along(&self, live: &Live) -> Vec<Arc<RawObject>> {
        let applications = &self.context.hub.applications;
        if live.key.is_application() {
            let namesake = applications.get(&ObjectName::new(&live.key.namespace, &live.key.name));
            namesake.filter(|stored| stored.uid == live.uid).into_iter().collect()
        } else if live.key.is(names::GROUP, "ApplicationSet")
            && takes_applications_along(&live.value(), &self.args.options)
        {
            applications.owned_by(&live.uid)
        } else {
            Vec::new()
        }
    }
}
