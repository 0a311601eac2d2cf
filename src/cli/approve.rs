//! `appset approve`.

use std::io;
use std::process::ExitCode;

use appset_crds::names;
use appset_sync::object::{annotation, items, text};

use super::pause::Subject;
use super::{Failure, Outcome, output, pause};
use crate::api::{Endpoint, RawObject};
use crate::guard;

/// Show the deletions that the guard holds for a set or a parent Application, and release exactly those
#[derive(Debug, clap::Args)]
#[group(skip)]
pub struct Args {
    #[command(flatten)]
    subject: pause::Args,
    /// Do not ask
    #[arg(long, short)]
    yes: bool,
}

pub async fn run(args: Args) -> Outcome {
    let subject = args.subject.find(|object| hold(object).is_some()).await?;
    let (kind, name) = (&subject.endpoint.kind, &subject.object.name);
    let message =
        hold(&subject.object).ok_or_else(|| format!("{kind} {name} has no deletions waiting for approval"))?;
    let digest = guard::digest_in(&message).ok_or_else(|| format!("{kind} {name}: {message}"))?;
    match whole_list(&subject, digest).await? {
        Some(held) => output::print(format_args!(
            "{kind} {name} would delete {} Applications:\n  {}\n",
            held.len(),
            held.join("\n  ")
        ))?,
        None => output::print(format_args!("{kind} {name}: {}\n", output::one_line(guard::list_in(&message))))?,
    }
    if !args.yes && !confirmed()? {
        return Err("nothing was approved".into());
    }
    subject.annotate(names::APPROVE_DELETIONS, Some(digest)).await?;
    output::print(format_args!("Approved {digest}\n"))?;
    Ok(ExitCode::SUCCESS)
}

/// The message of the object's `DeletionsHeld` condition.
fn hold(object: &RawObject) -> Option<String> {
    let object = object.value();
    let held =
        items(&object["status"]["conditions"]).iter().find(|condition| condition["type"] == guard::DELETIONS_HELD)?;
    Some(text(&held["message"]).to_owned())
}

/// The names behind `digest`, of which a condition shows only the first few, if the marked Applications are that list.
async fn whole_list(Subject { session, object, .. }: &Subject, digest: &str) -> Result<Option<Vec<String>>, Failure> {
    let mut held = session.api.list(&Endpoint::applications(), &object.name.namespace, "").await?;
    held.retain(|app| app.controller.as_ref() == Some(&object.uid) && !app.deleting);
    held.retain(|app| annotation(&app.value(), names::DELETION_HELD).is_some());
    held.sort_by(|a, b| a.name.cmp(&b.name));
    let same = guard::digest(held.iter().map(|app| (app.name.name.as_str(), app.uid.as_str()))) == digest;
    Ok(same.then(|| held.into_iter().map(|app| app.name.name).collect()))
}

fn confirmed() -> io::Result<bool> {
    eprint!(
        "Delete them? Their resources go too, unless the set preserves them or another Application wants them. [y/N] "
    );
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}
