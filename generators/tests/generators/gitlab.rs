//! GitLab.

use serde_json::json;

use crate::mock::{Mock, not_found, ok, reply};
use crate::world::{GO, World};

#[tokio::test]
async fn merge_requests_are_asked_for_by_state_and_label_and_read_across_pages() {
    let mock = Mock::serve(|request| {
        let page: u64 = request.query("page").parse().unwrap();
        let found = json!([{"iid": page, "title": "Fix", "author": {"username": "dev"}, "sha": "abc",
                            "source_branch": "fix", "target_branch": "main", "labels": ["a", "b"]}]);
        reply(200, &[("x-next-page", if page == 1 { "2" } else { "" })], found)
    })
    .await;
    let token = json!({"secretName": "gitlab", "key": "token"});
    let gitlab = json!({"project": "shop/web", "api": mock.url, "labels": ["a", "b"],
                        "pullRequestState": "opened", "tokenRef": token});
    let entry = json!({"pullRequest": {"gitlab": gitlab, "values": {"id": "{{.author}}-{{.number}}"}}});
    let world = World::new(GO).with("Secret", "gitlab", json!({"token": "s3cret\n"}));
    assert_eq!(world.column(&entry, "/values/id").await, json!(["dev-1", "dev-2"]));
    let request = &mock.take()[0];
    assert_eq!(request.path, "/api/v4/projects/shop%2Fweb/merge_requests");
    assert_eq!(
        [request.query("state"), request.query("labels"), request.header("private-token")],
        ["opened", "a,b", "s3cret"]
    );
}

#[tokio::test]
async fn a_group_yields_the_projects_that_have_a_file_or_a_directory() {
    let project = |id: u64, name: &str| {
        json!({"id": id, "path": name, "namespace": {"full_path": "shop/apps"}, "topics": [], "default_branch": (id < 5).then_some("main"),
               "ssh_url_to_repo": format!("git@example.com:{name}.git"), "http_url_to_repo": ""})
    };
    let mock = Mock::serve(move |request| match request.path.trim_start_matches("/api/v4/") {
        "groups/shop%2Fapps/projects" => ok((1..)
            .zip(["file", "folder", "old-server", "new-server", "empty"])
            .map(|(id, name)| project(id, name))
            .collect()),
        "projects/1/repository/files/deploy%2Fbase" => ok(json!({})),
        "projects/2/repository/tree" if request.query("path") == "deploy/base" => ok(json!([{}])),
        "projects/3/repository/tree" => ok(json!([])),
        path if path.ends_with("/branches/main") => ok(json!({"name": "main", "commit": {"id": "abc"}})),
        _ => not_found(),
    })
    .await;
    let gitlab = json!({"group": "shop/apps", "api": format!("{}/api/v4/", mock.url), "includeSubgroups": true, "topic": "live"});
    let entry = json!({"scmProvider": {"gitlab": gitlab, "filters": [{"pathsExist": ["deploy/base"]}]}});
    assert_eq!(
        World::new(GO).column(&entry, "/url").await,
        json!(["git@example.com:file.git", "git@example.com:folder.git"])
    );
    let request = &mock.take()[0];
    let query = ["include_subgroups", "with_shared", "topic", "archived"].map(|name| request.query(name));
    assert_eq!(query, ["true", "true", "live", ""]);

    let mut entry = entry;
    entry["scmProvider"]["gitlab"]["includeArchivedRepos"] = false.into();
    World::new(GO).column(&entry, "/url").await;
    assert_eq!(mock.take()[0].query("archived"), "false");
}
