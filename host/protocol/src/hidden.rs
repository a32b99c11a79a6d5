//! The files that hold credentials, which no file tool reaches unless the user says so.

use crate::config::Config;

/// Globs as in `.gitignore`. The last match decides, so the exceptions follow what they narrow.
const DEFAULT_HIDDEN: &[&str] = &[
    // Variables, with the copies that editors leave. A folder such as `org.example.env` is code.
    "*.env",
    "!*.env/",
    ".env",
    ".env[._~-]*",
    "*.env~",
    "*.env.bak",
    "*.env.local",
    ".envrc",
    ".envrc[.~]*",
    ".dev.vars",
    // Keys.
    "id_rsa",
    "id_dsa",
    "id_ecdsa",
    "id_ecdsa_sk",
    "id_ed25519",
    "id_ed25519_sk",
    "*.pem",
    "*.key",
    "*.p8",
    "*.p12",
    "*.pfx",
    "*.ppk",
    "*.jks",
    "*.keystore",
    "*.kdbx",
    ".ssh/",
    ".gnupg/",
    // Logins to registries, hosts and databases.
    ".npmrc",
    ".pypirc",
    ".netrc",
    "_netrc",
    ".git-credentials",
    ".htpasswd",
    ".pgpass",
    ".my.cnf",
    ".dockercfg",
    "**/.docker/config.json",
    "**/.cargo/credentials",
    "**/.cargo/credentials.toml",
    "**/.gem/credentials",
    "**/.config/gh/hosts.yml",
    "**/.streamlit/secrets.toml",
    // Clouds and clusters.
    "**/.aws/credentials",
    "**/.kube/config",
    "kubeconfig",
    "*.kubeconfig",
    ".s3cfg",
    ".vault-token",
    ".terraformrc",
    "credentials.json",
    "credentials.tfrc.json",
    "application_default_credentials.json",
    "service-account.json",
    "service_account.json",
    "serviceAccountKey.json",
    "*.tfstate",
    "*.tfstate.backup",
    "terraform.tfvars",
    "secret.tfvars",
    "secrets.tfvars",
    // Samples are written to be shared.
    "!*.example",
    "!*.sample",
    "!*.template",
    "!.env.dist",
    "!.env.schema",
    "!.env-example",
    "!.env-sample",
    "!.env_example",
    "!.env_sample",
    "!example.env",
    "!sample.env",
    "!template.env",
    "!*.example.env",
    "!*.sample.env",
    // So are public certificates, and all that an installed package brings.
    "!cacert.pem",
    "!ca-bundle.pem",
    "!chain.pem",
    "!fullchain.pem",
    "!public.pem",
    "!**/{node_modules,site-packages,dist-packages}/**",
];

/// The files in which programs keep the user's own credentials, below the user's home folder.
/// Their secrets are masked, and the sandbox covers them.
pub const USER_CREDENTIALS: &[&str] = &[
    ".aws/credentials",
    ".cache/huggingface/token",
    ".cargo/credentials",
    ".cargo/credentials.toml",
    ".claude/.credentials.json",
    ".codex/auth.json",
    ".config/gcloud/application_default_credentials.json",
    ".config/gh/hosts.yml",
    ".config/git/credentials",
    ".config/glab-cli/config.yml",
    ".config/rclone/rclone.conf",
    ".docker/config.json",
    ".gem/credentials",
    ".git-credentials",
    ".kube/config",
    ".my.cnf",
    ".netrc",
    ".npmrc",
    ".pgpass",
    ".pypirc",
    ".streamlit/secrets.toml",
    ".terraform.d/credentials.tfrc.json",
    ".vault-token",
];

impl Config {
    /// The default globs, then the user's, which may add to them or take one away with `!`.
    pub fn hidden_patterns(&self) -> Vec<String> {
        let defaults = DEFAULT_HIDDEN.iter().map(|glob| (*glob).to_owned());
        defaults.chain(self.hidden.iter().cloned()).collect()
    }
}
