//! The disk cache, shared by several processes.

use crate::programs::run_and_read_result;
use crate::support::*;
use std::fs;
use std::path::{Path, PathBuf};

/// Builds a kernel that includes `value.h` from the working directory, and checks that it stores
/// the value defined in that file.
fn build_and_run() -> Result {
    let s = Session::new()?;
    let source = "kernel void k(global uint* p) { *p =\n#include \"value.h\"\n; }";
    let actual = run_and_read_result(&s, &s.context.build_program(source, "-I .")?)?;
    assert_eq!(actual.to_string(), fs::read_to_string("value.h").unwrap());
    Ok(())
}

struct CacheFixture(tempfile::TempDir, Subprocess);

impl CacheFixture {
    fn new(subprocess: Subprocess) -> CacheFixture {
        let place = CacheFixture(tempfile::tempdir().unwrap(), subprocess);
        place.set_value(1);
        place
    }

    fn set_value(&self, value: u32) {
        fs::write(self.0.path().join("value.h"), value.to_string()).unwrap();
    }

    fn get_cache_directory(&self) -> PathBuf {
        self.0.path().join("cache")
    }

    fn spawn_subprocess(&self, switch: &str) -> std::process::Child {
        let mut command = self.1.build_command(&[("VULCL_CACHE", switch)]);
        command
            .current_dir(&self.0)
            .env("VULCL_CACHE_DIR", self.get_cache_directory())
            .spawn()
            .unwrap()
    }

    fn run(&self) {
        assert_eq!(Subprocess::wait_for_success(self.spawn_subprocess("1")), "");
    }
}

fn list_entries(directory: &Path) -> Vec<PathBuf> {
    fs::read_dir(directory).into_iter().flatten().map(|entry| entry.unwrap().path()).collect()
}

#[test]
fn cache_key_includes_header_contents() {
    let place = CacheFixture::new(subprocess!(build_and_run()));
    place.run();
    let cold = list_entries(&place.get_cache_directory()).len();
    place.run();
    assert!(cold > 0 && list_entries(&place.get_cache_directory()).len() == cold);
    place.set_value(2);
    place.run();
    assert!(list_entries(&place.get_cache_directory()).len() > cold);
}

#[test]
fn corrupt_cache_entries_are_recompiled() {
    let place = CacheFixture::new(subprocess!(build_and_run()));
    place.run();
    for (index, path) in list_entries(&place.get_cache_directory()).iter().enumerate() {
        let mut bytes = fs::read(path).unwrap();
        let middle = bytes.len() / 2;
        if index % 2 == 0 {
            bytes.truncate(middle)
        } else {
            bytes[middle] ^= 0xff
        }
        fs::write(path, bytes).unwrap();
    }
    place.run();
    // Unlike a read-only directory, a regular file at that path also blocks the superuser.
    fs::remove_dir_all(place.get_cache_directory()).unwrap();
    fs::write(place.get_cache_directory(), "").unwrap();
    place.run();
}

#[test]
fn cache_can_be_disabled() {
    let place = CacheFixture::new(subprocess!(build_and_run()));
    Subprocess::wait_for_success(place.spawn_subprocess("0"));
    assert!(!place.get_cache_directory().exists());
}

#[test]
fn processes_share_a_cold_cache_while_some_are_killed() {
    let place = CacheFixture::new(subprocess!(build_and_run()));
    let mut children: Vec<_> = (0..8).map(|_| place.spawn_subprocess("1")).collect();
    for (written, mut child) in children.split_off(5).into_iter().enumerate() {
        while list_entries(&place.get_cache_directory()).len() <= written
            && child.try_wait().unwrap().is_none()
        {
            std::thread::sleep(std::time::Duration::from_millis(1));
        }
        child.kill().unwrap();
        child.wait().unwrap();
    }
    for child in children {
        Subprocess::wait_for_success(child);
    }
    // SIGKILL rarely interrupts a write, so this simulates the partial file.
    fs::write(place.get_cache_directory().join("partial-entry-killed"), [0xff; 40]).unwrap();
    place.run();
}
