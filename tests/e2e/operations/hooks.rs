//! Waves and hooks.

use super::*;

#[test]
fn phases_and_waves_each_wait_for_the_one_before() {
    let generated = merged(plain(""), json!({"metadata": {"name": null, "generateName": "note-"}}));
    let helm = annotated(
        job("after"),
        json!({"helm.sh/hook": "post-upgrade", "helm.sh/hook-delete-policy": "hook-succeeded"}),
    );
    let objects = [
        hook("PreSync", job("before")),
        hook("Sync", generated),
        job("first"),
        in_wave(1, plain("second")),
        helm,
        hook("Skip", plain("skipped")),
        hook("SyncFail", plain("alarm")),
    ];
    let m = Manual::new(&objects);
    let t = &m.t;
    m.begin(&[]);
    m.says("waiting for completion of hook batch/Job/before");
    assert_eq!(present(t, "Job"), ["before"]);
    t.hub.finish_job(&t.target, "before", true);
    m.says("waiting for healthy state of batch/Job/first");
    assert!(t.live("ConfigMap", "second").is_null());
    t.hub.finish_job(&t.target, "first", true);
    t.hub.finish_job(&t.target, "after", true);
    m.ends("Succeeded");
    until_eq(|| present(t, "Job"), ["before", "first"]);
    let maps = present(t, "ConfigMap");
    assert!(maps.len() == 2 && maps[0].starts_with(&format!("note-{}-sync-", &m.repo.head()[..7])), "{maps:?}");
    assert!(t.live("Job", "before")["metadata"]["finalizers"].is_null());
    assert_eq!([m.result("before", "hookType"), m.result("before", "hookPhase")], ["PreSync", "Succeeded"]);
}

#[test]
fn a_hook_is_made_anew_and_still_counts_if_it_vanishes_as_it_completes() {
    let m = Manual::new(&[hook("PreSync", job("migrate")), plain("one")]);
    let t = &m.t;
    m.begin(&[]);
    t.hub.finish_job(&t.target, "migrate", true);
    m.ends("Succeeded");

    let mut changed = job("migrate");
    changed["spec"]["template"]["spec"]["containers"][0]["image"] = "example.com/job:2".into();
    let first = uid(t, "Job", "migrate");
    m.commit(&[hook("PreSync", changed), plain("two")]);
    m.begin(&[]);
    m.says("completion of hook");
    assert_ne!(uid(t, "Job", "migrate"), first);
    t.kill();
    t.hub.finish_job(&t.target, "migrate", true);
    t.hub.delete("Job", &t.target, "migrate");
    t.restart(&[]);
    m.ends("Succeeded");
    until_eq(|| present(t, "Job"), [""; 0]);
}

#[test]
fn a_failed_hook_runs_the_failure_hooks_and_a_retry_takes_the_newest_commit() {
    let failing = cleaned_up("HookFailed", hook("PreSync", job("check")));
    let m = Manual::new(&[failing, plain("one"), hook("SyncFail", plain("alarm"))]);
    let t = &m.t;
    let retry = json!({"limit": 1, "refresh": true, "backoff": {"duration": "1s"}});
    m.request(json!({"sync": {"revision": m.repo.head(), "syncOptions": ["CreateNamespace=true"]}, "retry": retry}));
    m.says("completion of hook");
    let fixed = m.commit(&[plain("two")]);
    t.hub.finish_job(&t.target, "check", false);
    m.ends("Succeeded");
    assert_eq!((&m.state()["retryCount"], &m.state()["syncResult"]["revision"]), (&json!(1), &json!(fixed)));
    assert_eq!(present(t, "ConfigMap"), ["alarm", "two"]);
    assert!(t.live("ConfigMap", "alarm")["metadata"]["finalizers"].is_null());
    until_eq(|| present(t, "Job"), [""; 0]);
}

#[test]
fn termination_and_the_timeout_delete_the_running_hook_even_while_git_is_down() {
    let m = Manual::new(&[hook("PreSync", job("endless")), plain("one")]);
    let t = &m.t;
    let stubborn = json!({"sync": {"syncOptions": ["CreateNamespace=true"]}, "retry": {"limit": -1}});
    m.request(stubborn.clone());
    m.says("completion of hook");
    m.repo.set(Service::Broken);
    t.patch("Application", "app", json!({"status": {"operationState": {"phase": "Terminating"}}}));
    assert_eq!(m.ends("Failed"), "Operation terminated");
    until_eq(|| present(t, "Job"), [""; 0]);

    m.repo.set(Service::Open);
    t.restart(&["--sync-timeout=2"]);
    m.request(stubborn);
    assert_eq!(m.ends("Failed"), "Operation terminated, triggered by controller sync timeout");
    until_eq(|| present(t, "Job"), [""; 0]);
    assert_eq!(present(t, "ConfigMap"), [""; 0]);
}

#[test]
fn a_termination_tells_how_a_finished_hook_ended_and_stops_one_that_has_no_name() {
    let nameless = merged(job("nameless"), json!({"metadata": {"name": null}}));
    let jobs = [job("done"), cleaned_up("HookFailed", job("failed")), nameless];
    let m = Manual::new(&jobs.map(|job| hook("PreSync", job)));
    let t = &m.t;
    m.begin(&[]);
    m.says("completion of hook");
    until_eq(|| present(t, "Job").len(), 3);
    t.kill();
    t.hub.finish_job(&t.target, "done", true);
    t.hub.finish_job(&t.target, "failed", false);
    t.patch("Application", "app", json!({"status": {"operationState": {"phase": "Terminating"}}}));
    t.restart(&[]);
    m.ends("Failed");
    assert_eq!(["done", "failed"].map(|name| m.result(name, "hookPhase")), ["Succeeded", "Failed"]);
    until_eq(|| present(t, "Job"), ["done"]);
}

#[test]
fn a_hook_of_two_phases_runs_twice_and_is_released_when_its_application_vanishes() {
    let m = Manual::new(&[hook("PreSync,PostSync", job("twice")), plain("one")]);
    let t = &m.t;
    m.begin(&[]);
    m.says("completion of hook");
    let first = uid(t, "Job", "twice");
    t.hub.finish_job(&t.target, "twice", true);
    let entries = || m.state()["syncResult"]["resources"].clone();
    until("it runs again", || {
        items(&entries()).iter().any(|e| e["hookType"] == "PostSync" && e["hookPhase"] == "Running")
    });
    assert_ne!(uid(t, "Job", "twice"), first);
    assert_eq!(items(&t.live("Job", "twice")["metadata"]["finalizers"]).len(), 1);
    t.delete("Application", "app");
    until_eq(|| t.live("Job", "twice")["metadata"]["finalizers"].clone(), Value::Null);
}
