//! The generators that ask a code host.

use std::collections::BTreeMap;

use serde_json::Value;

records! {
    /// One key of a Secret in the set's namespace.
    SecretRef {
        #[required] secret_name as secretName: String = "The Secret's name.",
        #[required] key: String = "The key.",
    }

    /// One key of a ConfigMap in the set's namespace.
    ConfigMapKeyRef {
        #[required] config_map_name as configMapName: String = "The ConfigMap's name.",
        #[required] key: String = "The key.",
    }

    /// A user and password for Bitbucket.
    BasicAuthBitbucketServer {
        #[required] username: String = "The user.",
        #[required] password_ref as passwordRef: Option<SecretRef> = "The password or personal token.",
    }

    /// An access token for Bitbucket.
    BearerTokenBitbucket {
        #[required] token_ref as tokenRef: Option<SecretRef> = "The token.",
    }

    /// A row for each repository of an organisation.
    SCMProviderGenerator {
        github: Option<SCMProviderGeneratorGithub> = "Ask GitHub.",
        gitlab: Option<SCMProviderGeneratorGitlab> = "Ask GitLab.",
        gitea: Option<SCMProviderGeneratorGitea> = "Ask Gitea.",
        bitbucket: Option<SCMProviderGeneratorBitbucket> = "Ask Bitbucket Cloud.",
        bitbucket_server as bitbucketServer: Option<SCMProviderGeneratorBitbucketServer> = "Ask Bitbucket Server.",
        azure_devops as azureDevOps: Option<SCMProviderGeneratorAzureDevOps> = "Ask Azure DevOps.",
        aws_code_commit as awsCodeCommit: Option<SCMProviderGeneratorAWSCodeCommit> = "Ask AWS CodeCommit.",
        filters: Vec<SCMProviderGeneratorFilter> = "Keeps the repositories that pass any one of these.",
        clone_protocol as cloneProtocol: String = "Whether the url parameter is ssh or https.",
        requeue_after_seconds as requeueAfterSeconds: Option<i64> = "Seconds between polls.",
        values: BTreeMap<String, String> = "More parameters, under values.",
        #[template] template: Value = "Overrides the set's template for these rows.",
    }

    /// Conditions on a repository, all of which must hold.
    SCMProviderGeneratorFilter {
        repository_match as repositoryMatch: Option<String> = "A regular expression for its name.",
        branch_match as branchMatch: Option<String> = "A regular expression for the branch.",
        label_match as labelMatch: Option<String> = "A regular expression for one of its labels.",
        paths_exist as pathsExist: Option<Vec<String>> = "Paths that it must have.",
        paths_do_not_exist as pathsDoNotExist: Option<Vec<String>> = "Paths that it must not have.",
    }

    /// The repositories of a GitHub organisation.
    SCMProviderGeneratorGithub {
        #[required] organization: String = "The organisation.",
        api: String = "The API's URL, for GitHub Enterprise.",
        token_ref as tokenRef: Option<SecretRef> = "An access token.",
        app_secret_name as appSecretName: String = "A repo-creds Secret that holds a GitHub App.",
        all_branches as allBranches: bool = "A row for every branch, not only the default one.",
        exclude_archived_repos as excludeArchivedRepos: bool = "Leave out archived repositories.",
    }

    /// The projects of a GitLab group.
    SCMProviderGeneratorGitlab {
        #[required] group: String = "The group's id or full path.",
        api: String = "The API's URL, for a self-hosted GitLab.",
        token_ref as tokenRef: Option<SecretRef> = "An access token.",
        ca_ref as caRef: Option<ConfigMapKeyRef> = "Certificates to trust.",
        insecure: bool = "Do not verify the server's certificate.",
        all_branches as allBranches: bool = "A row for every branch, not only the default one.",
        include_subgroups as includeSubgroups: bool = "Look in subgroups too.",
        include_shared_projects as includeSharedProjects: Option<bool> =
            "Include projects shared with the group. Default true.",
        include_archived_repos as includeArchivedRepos: Option<bool> =
            "Set to false to leave out archived projects.",
        topic: String = "Only projects with this topic.",
    }

    /// The repositories of a Gitea organisation.
    SCMProviderGeneratorGitea {
        #[required] owner: String = "The organisation.",
        #[required] api: String = "The server's URL.",
        token_ref as tokenRef: Option<SecretRef> = "An access token.",
        insecure: bool = "Do not verify the server's certificate.",
        all_branches as allBranches: bool = "A row for every branch, not only the default one.",
        exclude_archived_repos as excludeArchivedRepos: bool = "Leave out archived repositories.",
    }

    /// The repositories of a Bitbucket Cloud workspace.
    SCMProviderGeneratorBitbucket {
        #[required] owner: String = "The workspace.",
        #[required] user: String = "The user to sign in as.",
        #[required] app_password_ref as appPasswordRef: Option<SecretRef> = "That user's app password.",
        all_branches as allBranches: bool = "A row for every branch, not only the default one.",
    }

    /// The repositories of a Bitbucket Server project.
    SCMProviderGeneratorBitbucketServer {
        #[required] project: String = "The project's key.",
        #[required] api: String = "The API's URL.",
        basic_auth as basicAuth: Option<BasicAuthBitbucketServer> = "A user and password.",
        bearer_token as bearerToken: Option<BearerTokenBitbucket> = "An access token.",
        ca_ref as caRef: Option<ConfigMapKeyRef> = "Certificates to trust.",
        insecure: bool = "Do not verify the server's certificate.",
        all_branches as allBranches: bool = "A row for every branch, not only the default one.",
    }

    /// The repositories of an Azure DevOps project.
    SCMProviderGeneratorAzureDevOps {
        #[required] organization: String = "The organisation.",
        #[required] team_project as teamProject: String = "The project.",
        api: String = "The API's URL, for a self-hosted server.",
        #[required] access_token_ref as accessTokenRef: Option<SecretRef> = "A personal access token.",
        all_branches as allBranches: bool = "A row for every branch, not only the default one.",
    }

    /// The repositories of an AWS account.
    SCMProviderGeneratorAWSCodeCommit {
        region: String = "The region.",
        role: String = "An IAM role to assume.",
        tag_filters as tagFilters: Vec<TagFilter> = "Tags that a repository must have.",
        all_branches as allBranches: bool = "A row for every branch, not only the default one.",
    }

    /// An AWS tag.
    TagFilter {
        #[required] key: String = "Its key.",
        value: String = "Its value. Empty means any.",
    }

    /// A row for each open pull request.
    PullRequestGenerator {
        github: Option<PullRequestGeneratorGithub> = "Ask GitHub.",
        gitlab: Option<PullRequestGeneratorGitLab> = "Ask GitLab.",
        gitea: Option<PullRequestGeneratorGitea> = "Ask Gitea.",
        bitbucket: Option<PullRequestGeneratorBitbucket> = "Ask Bitbucket Cloud.",
        bitbucket_server as bitbucketServer: Option<PullRequestGeneratorBitbucketServer> = "Ask Bitbucket Server.",
        azuredevops: Option<PullRequestGeneratorAzureDevOps> = "Ask Azure DevOps.",
        filters: Vec<PullRequestGeneratorFilter> = "Keeps the pull requests that pass any one of these.",
        continue_on_repo_not_found_error as continueOnRepoNotFoundError: bool =
            "A repository that is not found gives no rows rather than an error.",
        requeue_after_seconds as requeueAfterSeconds: Option<i64> = "Seconds between polls.",
        values: BTreeMap<String, String> = "More parameters, under values.",
        #[template] template: Value = "Overrides the set's template for these rows.",
    }

    /// Conditions on a pull request, all of which must hold.
    PullRequestGeneratorFilter {
        branch_match as branchMatch: Option<String> = "A regular expression for its branch.",
        target_branch_match as targetBranchMatch: Option<String> =
            "A regular expression for the branch that it would merge into.",
        title_match as titleMatch: Option<String> = "A regular expression for its title.",
    }

    /// The pull requests of a GitHub repository.
    PullRequestGeneratorGithub {
        #[required] owner: String = "The organisation or user.",
        #[required] repo: String = "The repository.",
        api: String = "The API's URL, for GitHub Enterprise.",
        token_ref as tokenRef: Option<SecretRef> = "An access token.",
        app_secret_name as appSecretName: String = "A repo-creds Secret that holds a GitHub App.",
        labels: Vec<String> = "Labels that a pull request must all have.",
    }

    /// The merge requests of a GitLab project.
    PullRequestGeneratorGitLab {
        #[required] project: String = "The project's id or full path.",
        api: String = "The API's URL, for a self-hosted GitLab.",
        token_ref as tokenRef: Option<SecretRef> = "An access token.",
        ca_ref as caRef: Option<ConfigMapKeyRef> = "Certificates to trust.",
        insecure: bool = "Do not verify the server's certificate.",
        labels: Vec<String> = "Labels that a merge request must all have.",
        pull_request_state as pullRequestState: String = "Only merge requests in this state, such as opened.",
    }

    /// The pull requests of a Gitea repository.
    PullRequestGeneratorGitea {
        #[required] owner: String = "The organisation or user.",
        #[required] repo: String = "The repository.",
        #[required] api: String = "The server's URL.",
        token_ref as tokenRef: Option<SecretRef> = "An access token.",
        insecure: bool = "Do not verify the server's certificate.",
        labels: Vec<String> = "Labels that a pull request must all have.",
    }

    /// The pull requests of a Bitbucket Cloud repository.
    PullRequestGeneratorBitbucket {
        #[required] owner: String = "The workspace.",
        #[required] repo: String = "The repository.",
        api: String = "The API's URL.",
        basic_auth as basicAuth: Option<BasicAuthBitbucketServer> = "A user and app password.",
        bearer_token as bearerToken: Option<BearerTokenBitbucket> = "An access token.",
    }

    /// The pull requests of a Bitbucket Server repository.
    PullRequestGeneratorBitbucketServer {
        #[required] project: String = "The project's key.",
        #[required] repo: String = "The repository.",
        #[required] api: String = "The API's URL.",
        basic_auth as basicAuth: Option<BasicAuthBitbucketServer> = "A user and password.",
        bearer_token as bearerToken: Option<BearerTokenBitbucket> = "An access token.",
        ca_ref as caRef: Option<ConfigMapKeyRef> = "Certificates to trust.",
        insecure: bool = "Do not verify the server's certificate.",
    }

    /// The pull requests of an Azure DevOps repository.
    PullRequestGeneratorAzureDevOps {
        #[required] organization: String = "The organisation.",
        #[required] project: String = "The project.",
        #[required] repo: String = "The repository.",
        api: String = "The API's URL, for a self-hosted server.",
        token_ref as tokenRef: Option<SecretRef> = "A personal access token.",
        labels: Vec<String> = "Labels that a pull request must all have.",
    }
}
