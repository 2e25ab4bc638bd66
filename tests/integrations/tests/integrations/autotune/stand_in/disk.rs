//! The tuning results on disk, which are all that a reopened `Device` knows.

use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;
use std::{env, fs};

use warpsmith::{Autotune, Device, Parameters};
use warpsmith_harness::{on_stand_in, rerun, stand_in};

use super::{FASTEST, THREADS, add_one, by_threads, grid, tune, tuning};

fn files(cache: &Path) -> Vec<PathBuf> {
    let entries = cache.join("tuning").read_dir().into_iter().flatten();
    entries.map(|entry| entry.unwrap().path()).collect()
}

#[test]
fn a_winner_is_kept_for_one_gpu_list_and_code() {
    static OTHERS: Autotune<usize> = Autotune::new(&[32, 64, 128]);
    tuning(|_, cache| {
        assert_eq!(tune(&Device::simulator()?, 100), (32, false));
        assert!(files(cache).is_empty());
        assert_eq!(tune(&Device::cuda(0)?, 100), (128, true));
        FASTEST.store(64, Relaxed);
        assert_eq!(tune(&Device::cuda(0)?, 70), (128, false));
        assert_eq!(tune(&Device::cuda(1)?, 100), (64, true));
        assert_eq!(add_one(&OTHERS, &mut Device::cuda(0)?.zeros(100)?)?, 64);

        let with_code = |body: &str| {
            let device = Device::cuda(0)?;
            let ptx = format!(
                ".version 8.0\n.target sm_75\n.address_size 64\n.visible .entry k() {{ {body} }}"
            );
            let (kernel, none) = (
                device.load_ptx(&ptx)?.function("k")?,
                Parameters::from_values([])?,
            );
            THREADS.launch(&device, [], |&threads| {
                // SAFETY: it touches no memory.
                unsafe { kernel.launch(&device, grid(1, threads), &none) }.map(|()| threads)
            })
        };
        assert_eq!(with_code("ret;")?, 64);
        FASTEST.store(256, Relaxed);
        assert_eq!([with_code("ret;")?, with_code("exit;")?], [64, 256]);
        Ok(())
    });
}

#[test]
fn a_bad_file_only_costs_another_tuning() {
    tuning(|_, cache| {
        let again = || tune(&Device::cuda(0).unwrap(), 10);
        again();
        let [file] = &files(cache)[..] else { panic!() };
        let good = fs::read(file)?;
        assert_eq!(good, b"3: 128;\n");
        // The last three are two writers' lines run together, a refused configuration, and one that does not
        // exist.
        let bad: [&[u8]; _] = [
            b"",
            b"3: 12",
            b"2: 128;",
            b"\xff\0",
            b"2: 64;\n\n3: 128;",
            b"1: 2048;",
            b"9: 8;",
        ];
        for bad in bad {
            fs::write(file, bad)?;
            assert_eq!((again(), &fs::read(file)?), ((128, true), &good));
        }
        fs::write(file, "2: 64;\r\n")?;
        assert_eq!(again(), (64, false));

        // File permissions are no use here, because they would not stop root.
        fs::remove_file(file)?;
        fs::create_dir(file)?;
        assert_eq!([again(), again()], [(128, true); 2]);
        fs::remove_dir_all(cache.join("tuning"))?;
        fs::write(cache.join("tuning"), "")?;
        let device = Device::cuda(0)?;
        assert_eq!(
            [tune(&device, 10), tune(&device, 10)],
            [(128, true), (128, false)]
        );
        Ok(())
    });
}

#[test]
#[ignore = "another test runs this in a process of its own, and checks what it prints"]
fn child_tunes() {
    assert!(env::var_os("STAND_IN_GPUS").is_some());
    on_stand_in(|control| {
        control.set_clock(by_threads);
        let result = add_one(&THREADS, &mut Device::best()?.zeros(10)?);
        println!(
            "=> {result:?} after {} launches",
            super::LAUNCHES.load(Relaxed)
        );
        Ok(())
    });
}

#[test]
fn another_process_finds_the_winner_unless_the_driver_or_the_setting_differs() {
    let cache = tempfile::tempdir().unwrap();
    let table = "but must be from 1 to 1024
    64: 164.0µs
  * 128: 100.0µs
    256: 228.0µs
";
    for (version, setting, expected) in [
        ("13000", "print", table),
        ("13000", "", "=> Ok(128) after 1 launches"),
        ("12080", "1", "=> Ok(128) after 17 launches"),
        ("13000", "0", "=> Ok(32) after 1 launches"),
        ("13000", "no", "WARPSMITH_AUTOTUNE is `no`, but it must be"),
    ] {
        let settings = [
            ("STAND_IN_GPUS", "9.0"),
            ("STAND_IN_VERSION", version),
            ("WARPSMITH_AUTOTUNE", setting),
            ("WARPSMITH_CACHE_DIR", cache.path().to_str().unwrap()),
        ];
        let text = rerun(
            &stand_in(),
            &settings,
            &["--ignored", "--nocapture", "child_tunes"],
        );
        assert!(text.contains(expected), "{text}");
    }
}
