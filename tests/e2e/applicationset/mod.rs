//! The ApplicationSet controller.
use crate::harness::*;
#[test]
fn smoke() {
    let c = Cluster::bare();
    c.apply("", &namespace("a"));
    c.apply("a", &job("j"));
    c.finish_job("a", "j", true);
    assert_eq!(c.list("Job", "a").len(), 1);
    assert!(c.token("a", "b").len() > 10);
    let repo = Repo::with(&[("a/b", "c")]);
    let d = tempfile::tempdir().unwrap();
    Run::new("git").dir(&d).args(["clone", &repo.url, "."]).ok();
    Run::new("git").dir(&d).args(["push", "origin", "HEAD:refs/heads/x"]).ok();
    assert_eq!(repo.requests(), 2);
    c.delete("Job", "a", "j");
    assert!(c.get("Job", "a", "j").is_null());
}
