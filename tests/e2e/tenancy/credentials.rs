//! Credentials, and what was fetched with them, serve only those they were given to.

use super::*;

#[test]
fn one_projects_credentials_and_cached_renders_serve_no_other() {
    let s = Tenant::new(&[]);
    let private = Repo::with(&[("app/all.yaml", &yaml(&[plain("vault")]))]);
    private.set(Service::Login("bank", "hunter2"));
    let login = json!({"url": private.url, "username": "bank", "password": "hunter2", "project": "default"});
    s.t.apply(&argo_secret("repository", "bank", login));
    s.project(json!({"sourceRepos": ["*"]}));

    // The owner fills every cache first.
    let folders = json!({"git": {"repoURL": private.url, "revision": "main", "directories": [{"path": "*"}]}});
    s.t.apply(&application_set("owner", std::slice::from_ref(&folders), &s.t.application("owner", &private, "app")));
    s.t.synced("owner");

    for (name, revision) in [("branch", "main".to_owned()), ("commit", private.head())] {
        s.t.apply(&s.application(name, "app", json!({"source": {"repoURL": private.url, "targetRevision": revision}})));
        s.says("Application", name, "ComparisonError");
    }
    for project in ["shop", "default"] {
        let template = s.application(&format!("{project}-{{{{path}}}}"), "app", json!({"project": project}));
        s.t.apply(&placed(application_set(project, std::slice::from_ref(&folders), &template), &s.home));
        let error = until_some("the set fails", || condition(&s.get("ApplicationSet", project), "ErrorOccurred"));
        assert!(!error.contains(&format!("{project}-app")), "{error}");
        assert!(s.get("Application", &format!("{project}-app")).is_null());
    }
    assert!(s.get("ConfigMap", "vault").is_null());
}

#[test]
fn a_tenants_set_reads_tokens_from_its_own_namespace_only() {
    let host = Mock::serve(|_| Response::json(&json!([])));
    let s = Tenant::new(&[&format!("--allowed-scm-providers={}", host.url)]);
    let token = |name, text| object("v1", "Secret", name, json!({"stringData": {"token": text}}));
    s.t.apply(&token("platform", "of-the-platform"));
    s.t.apply(&token("own", "of-the-platform"));
    s.t.hub.apply(&s.home, &token("own", "of-the-tenant"));
    for secret in ["platform", "own"] {
        let gitea =
            json!({"api": host.url, "owner": "a", "repo": "b", "tokenRef": {"secretName": secret, "key": "token"}});
        let set =
            application_set(secret, &[json!({"pullRequest": {"gitea": gitea}})], &s.application("a", "app", json!({})));
        s.t.apply(&placed(set, &s.home));
    }
    until("the first set fails", || condition(&s.get("ApplicationSet", "platform"), "ErrorOccurred").is_some());
    until("the second asks the host", || !host.requests().is_empty());
    assert!(host.requests().iter().all(|request| request.header("authorization").ends_with("of-the-tenant")));
}

#[test]
fn a_sync_has_only_the_rights_of_the_projects_service_account() {
    let s = Tenant::prepared(&[], |s| s.t.settings(json!({"application.sync.impersonation.enabled": "true"})));
    let rbac = |kind, fields| s.t.hub.apply(&s.home, &object("rbac.authorization.k8s.io/v1", kind, "deployer", fields));
    rbac("Role", json!({"rules": [{"apiGroups": [""], "resources": ["configmaps"], "verbs": ["*"]}]}));
    let role = json!({"apiGroup": "rbac.authorization.k8s.io", "kind": "Role", "name": "deployer"});
    rbac("RoleBinding", json!({"roleRef": role, "subjects": [{"kind": "ServiceAccount", "name": "deployer"}]}));
    s.deploy("unassigned", &[plain("unassigned")]);
    s.refused("unassigned", "destinationServiceAccounts");

    let account = json!({"server": IN_CLUSTER, "namespace": s.home, "defaultServiceAccount": "deployer"});
    s.project(json!({"destinationServiceAccounts": [account]}));
    for (name, object) in [("within", plain("within")), ("beyond", deployment("beyond", 0))] {
        s.deploy(name, &[object]);
        s.refresh(name);
    }
    s.exists("ConfigMap", "within");
    s.says("Application", "beyond", &format!("system:serviceaccount:{}:deployer", s.home));
    assert!(s.get("Deployment", "beyond").is_null());
}
