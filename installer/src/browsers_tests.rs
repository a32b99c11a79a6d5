use super::*;
use crate::scratch::Scratch;

fn places(scratch: &Scratch) -> Vec<(String, Place)> {
    let all = scratch.machine.registrations(None);
    all.into_iter()
        .map(|one| (one.browser, one.place))
        .collect()
}

fn folder(scratch: &Scratch, browser: &str, data: &str) -> (String, Place) {
    let dir = scratch.machine.browser_data_dir.join(data);
    (
        browser.into(),
        Place::File(dir.join("NativeMessagingHosts/dev.tabhand.host.json")),
    )
}

#[test]
fn linux_finds_a_used_browser_and_one_that_never_ran() {
    let scratch = Scratch::new(System::Linux);
    assert_eq!(places(&scratch), []);
    scratch.write("programs/google-chrome-stable", "");
    scratch.write("王 小明/browsers/microsoft-edge/Local State", "");
    assert_eq!(
        places(&scratch),
        [
            folder(&scratch, "Edge", "microsoft-edge"),
            folder(&scratch, "Chrome", "google-chrome")
        ]
    );
}

#[test]
fn brave_on_macos_is_registered_in_chromes_folder_too() {
    let scratch = Scratch::new(System::MacOs);
    scratch.write("programs/Brave Browser.app/Contents/Info.plist", "");
    assert_eq!(
        places(&scratch),
        [
            folder(&scratch, "Brave", "Google/Chrome"),
            folder(&scratch, "Brave", "BraveSoftware/Brave-Browser")
        ]
    );
}

#[test]
fn windows_uses_the_registry() {
    let scratch = Scratch::new(System::Windows);
    scratch.write("programs/Microsoft/Edge/Application/msedge.exe", "");
    let key = r"Software\Microsoft\Edge\NativeMessagingHosts\dev.tabhand.host";
    assert_eq!(
        places(&scratch),
        [("Edge".into(), Place::RegistryKey(key.into()))]
    );
}

#[test]
fn a_snap_or_flatpak_is_named_and_not_registered() {
    let scratch = Scratch::new(System::Linux);
    scratch.write(
        "programs/chromium-browser",
        "#!/bin/sh\nexec /snap/bin/chromium \"$@\"\n",
    );
    scratch.write("snap/bin/chromium", "");
    scratch.write("var/lib/flatpak/app/com.brave.Browser/current", "");
    assert_eq!(places(&scratch), []);
    assert_eq!(
        scratch.machine.confined_browsers(),
        [
            Confined {
                name: "Chromium".into(),
                by: Confinement::Snap
            },
            Confined {
                name: "Brave".into(),
                by: Confinement::Flatpak
            }
        ]
    );
}
