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

const CREDENTIAL_FOLDERS: &[&str] = &[
    "~/.aws",
    "~/.azure",
    "~/.config/gcloud",
    "~/.config/gh",
    "~/.config/glab-cli",
    "~/.config/op",
    "~/.config/rclone",
    "~/.gnupg",
    "~/.kube",
    "~/.password-store",
    "~/.ssh",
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

/// The folders that hold the user's credentials and browser profiles.
pub fn private_folders() -> impl Iterator<Item = &'static str> {
    CREDENTIAL_FOLDERS.iter().chain(PROFILES).copied()
}
