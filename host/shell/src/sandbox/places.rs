//! The places in a home folder that a sandbox treats apart.

/// Download and build caches, which hold no settings and nothing on the `PATH`.
pub const USUAL_CACHES: &[&str] = &[
    "~/.cache",
    "~/.cargo/registry",
    "~/.cargo/git",
    "~/.npm",
    "~/.bun/install/cache",
    "~/.local/share/pnpm/store",
    "~/.yarn/berry/cache",
    "~/go/pkg",
    "~/.gradle/caches",
    "~/.m2/repository",
    "~/.nuget/packages",
    "~/Library/Caches",
    "~/Library/pnpm/store",
];

const CREDENTIALS: &[&str] = &[
    "~/.aws",
    "~/.azure",
    "~/.cache/huggingface/token",
    "~/.cargo/credentials",
    "~/.cargo/credentials.toml",
    "~/.claude/.credentials.json",
    "~/.codex/auth.json",
    "~/.config/gcloud",
    "~/.config/gh",
    "~/.config/git/credentials",
    "~/.config/glab-cli",
    "~/.config/op",
    "~/.config/rclone",
    "~/.docker/config.json",
    "~/.gem/credentials",
    "~/.git-credentials",
    "~/.gnupg",
    "~/.kube",
    "~/.my.cnf",
    "~/.netrc",
    "~/.npmrc",
    "~/.password-store",
    "~/.pgpass",
    "~/.pypirc",
    "~/.ssh",
    "~/.terraform.d/credentials.tfrc.json",
    "~/.vault-token",
];

/// Keyrings and browser profiles.
#[cfg(not(target_os = "macos"))]
const PROFILES: &[&str] = &[
    "~/.config/BraveSoftware",
    "~/.config/chromium",
    "~/.config/google-chrome",
    "~/.config/google-chrome-beta",
    "~/.config/google-chrome-unstable",
    "~/.config/microsoft-edge",
    "~/.config/mozilla",
    "~/.config/opera",
    "~/.config/vivaldi",
    "~/.local/share/keyrings",
    "~/.local/share/kwalletd",
    "~/.mozilla",
    "~/.var/app",
    "~/snap/brave",
    "~/snap/chromium",
    "~/snap/firefox",
];
#[cfg(target_os = "macos")]
const PROFILES: &[&str] = &[
    "~/Library/Application Support/Arc",
    "~/Library/Application Support/BraveSoftware",
    "~/Library/Application Support/Chromium",
    "~/Library/Application Support/Firefox",
    "~/Library/Application Support/Google",
    "~/Library/Application Support/Microsoft Edge",
    "~/Library/Application Support/Vivaldi",
    "~/Library/Application Support/com.operasoftware.Opera",
    "~/Library/Containers/com.apple.Safari",
    "~/Library/Cookies",
    "~/Library/Keychains",
    "~/Library/Safari",
];

/// Where the user's credentials and browser profiles are kept.
pub fn private_places() -> impl Iterator<Item = &'static str> {
    CREDENTIALS.iter().chain(PROFILES).copied()
}
