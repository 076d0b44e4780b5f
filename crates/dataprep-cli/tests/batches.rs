//! `dataprep batches`, run as a user runs it.

mod support;

use std::fs;
use std::path::Path;

use dataprep::ndarray::{Axis, Ix1, Ix4};
use dataprep::{Fit, IMAGENET, ImageDataset, Size, Transform, Tree};
use support::{PICTURES, dataprep};
use tempfile::tempdir;

fn saved_batches(folder: &Path) -> Vec<Tree> {
    let mut files: Vec<_> =
        fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    files.retain(|file| file.extension().is_some_and(|it| it == "safetensors"));
    files.sort();
    files.iter().map(|file| dataprep::load(file).unwrap()).collect()
}

#[test]
fn runs_on_the_built_in_images_and_keeps_finished_files() {
    let folder = tempdir().unwrap();
    let (status, report) = dataprep(&folder, "batches --out out --no-shuffle", &[]);
    assert!(
        status == 0 && report.starts_with("wrote 5 samples in 1 step to \"out\" ("),
        "{report}"
    );
    assert!(folder.path().join("out/preview.png").exists());
    let [batch] = &saved_batches(&folder.path().join("out"))[..] else {
        panic!("expected one batch")
    };
    assert_eq!(batch.array::<f32, Ix4>("image").unwrap().dim(), (5, 3, 224, 224));
    assert_eq!(batch.get("label.1"), Some(&"chelsea".into()));

    let (_, report) = dataprep(&folder, "batches --out out --no-shuffle --epochs 3 --json", &[]);
    let report: serde_json::Value = serde_json::from_str(&report).unwrap();
    assert_eq!([&report["samples"], &report["steps"], &report["steps_kept"]], [10, 2, 1]);
}

#[test]
fn flags_reach_the_pixels() {
    let folder = tempdir().unwrap();
    let flags =
        "--size 40x50 --resize-to 64 --flip 1 --mean 0.485,0.456,0.406 --std 0.229,0.224,0.225";
    assert_eq!(dataprep(&folder, &format!("batches {flags} PICTURES --out out"), &[]).0, 0);

    let data = ImageDataset::from_class_folders(PICTURES).unwrap();
    let transform = Transform::new(Size { height: 40, width: 50 }).fit(Fit::center_crop(64));
    let transform = transform.flip(1.0).normalize(IMAGENET);
    let batch = &saved_batches(&folder.path().join("out"))[0];
    for (row, &index) in batch.array::<i64, Ix1>("index").unwrap().iter().enumerate() {
        let expected = transform.apply(&*data.path(index as usize).unwrap()).unwrap();
        assert_eq!(batch.array::<f32, Ix4>("image").unwrap().index_axis(Axis(0), row), expected);
        assert_eq!(
            batch.array::<i64, Ix1>("label").unwrap()[row],
            data.labels().ids()[index as usize]
        );
    }
}

#[test]
fn repeat_gives_each_sample_several_times_in_a_row() {
    let folder = tempdir().unwrap();
    assert_eq!(dataprep(&folder, "batches --out out --size 8 --no-shuffle --repeat 2", &[]).0, 0);
    let batch = &saved_batches(&folder.path().join("out"))[0];
    assert_eq!(batch.array::<i64, Ix1>("index").unwrap().to_vec(), [0, 0, 1, 1, 2]);
}

#[test]
fn runs_that_share_a_cache_write_the_uncached_batches() {
    let folder = tempdir().unwrap();
    let batches = |out: &str, flags: &str| {
        let job = format!("batches PICTURES --out {out} --size 16 --flip 0.5{flags}");
        assert_eq!(dataprep(&folder, &job, &[]).0, 0);
        saved_batches(&folder.path().join(out))
    };
    let expected = batches("plain", "");
    assert_eq!(batches("cold", " --cache-dir cache"), expected);
    assert_eq!(batches("warm", " --cache-dir cache --cache 1M"), expected);
    let own = fs::read_dir(folder.path().join("cache")).unwrap().next().unwrap().unwrap();
    assert_eq!(fs::read_dir(own.path()).unwrap().count(), 5 + 1);
}

#[test]
fn ranks_from_flags_or_a_launcher_share_a_list() {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("list.txt"), "gray/text.png\tx\n".repeat(17)).unwrap();
    let job = "batches list.txt --root PICTURES --out out --size 8x64 --size 16x64 --fit pad_width \
               --rotate 2 --batch-size 4";
    assert_eq!(dataprep(&folder, &format!("{job} --world-size 2 --rank 0"), &[]).0, 0);
    assert_eq!(dataprep(&folder, job, &[("RANK", "1"), ("WORLD_SIZE", "2")]).0, 0);

    let batches = saved_batches(&folder.path().join("out"));
    let heights: Vec<_> =
        batches.iter().map(|it| it.array::<f32, Ix4>("image").unwrap().dim().2).collect();
    assert_eq!(heights, [8, 16, 8, 8, 16, 8]);
    let mut indices: Vec<i64> =
        batches.iter().flat_map(|it| it.array::<_, Ix1>("index").unwrap().to_vec()).collect();
    indices.sort_unstable();
    assert!(indices.into_iter().eq(0..17));
}

#[cfg(unix)]
#[test]
fn failures_name_the_cause_and_leave_no_file() {
    let folder = tempdir().unwrap();
    let photo = fs::read(Path::new(PICTURES).join("color/coffee.jpg")).unwrap();
    fs::create_dir_all(folder.path().join("photos/cups")).unwrap();
    fs::write(folder.path().join("photos/cups/cut.jpg"), &photo[..photo.len() / 2]).unwrap();
    fs::write(folder.path().join("list.txt"), "gone.jpg\tx\n").unwrap();

    let calls = [
        "batches nowhere --out out",
        "batches photos --out out",
        "batches list.txt --out out",
        "batches photos/cups/cut.jpg --out out",
        "batches photos --out photos/out",
        "batches photos --root photos --out out",
        "batches photos list.txt --out out",
        "batches photos --classes mugs --out out",
        "batches --labels class --out out",
        "batches --out out --on-error ignore",
        "batches --out out --cache lots",
        "batches --out out --cache 0.5",
        "batches --out list.txt",
        "batches --out out --sise 224",
        "batches --out out --size 48,320",
        "batches --out out --size 0",
        "batches --out out --fit crop",
        "batches --out out --tail full",
        "batches --out out --rotate -2",
        "batches --out out --batch-size 0",
        "batches --out out --threads 0",
        "batches --out out --rank 2 --world-size 2",
        "batches --out out --world-size 2",
        "batches",
    ];
    let transcript = calls.map(|call| {
        let (status, message) = dataprep(&folder, call, &[]);
        format!(
            "$ dataprep {call}\n[{status}] {}\n",
            message.split("\n\n").next().unwrap().trim_end()
        )
    });
    insta::assert_snapshot!(transcript.join("\n"));
    assert_eq!(fs::read_dir(folder.path().join("out")).unwrap().count(), 0);
}

#[test]
fn changed_data_is_not_mixed_with_the_old() {
    let folder = tempdir().unwrap();
    let run = |label| {
        fs::write(folder.path().join("list.txt"), format!("gray/text.png\t{label}\n")).unwrap();
        dataprep(&folder, "batches list.txt --root PICTURES --out out", &[])
    };
    assert_eq!(run("old").0, 0);
    let (status, message) = run("new");
    assert!(
        status == 1 && message.contains("holds batches of another job (with hash_of_paths"),
        "{message}"
    );
}

#[test]
fn running_again_rewrites_the_batches_whose_images_changed() {
    let folder = tempdir().unwrap();
    let put = |name: &str, image| {
        fs::create_dir_all(folder.path().join(name).parent().unwrap()).unwrap();
        fs::copy(Path::new(PICTURES).join(image), folder.path().join(name)).unwrap();
    };
    let run = |source, out| {
        dataprep(&folder, &format!("batches {source} --out {out} --batch-size 1 --no-shuffle"), &[])
    };
    put("a/0.png", "gray/text.png");
    put("a/1.png", "gray/text.png");
    put("a/2.png", "CREDITS.md");
    assert_eq!(run("a", "out").0, 1);

    // File timestamps are coarse, so wait until the changes below are sure to get a later one.
    std::thread::sleep(std::time::Duration::from_millis(50));
    put("a/1.png", "gray/brick.png");
    put("a/2.png", "gray/brick.png");
    assert!(run("./a/", "out").1.ends_with("kept 1 step from an earlier run\n"));
    assert_eq!(run("a", "clean").0, 0);
    assert_eq!(
        saved_batches(&folder.path().join("out")),
        saved_batches(&folder.path().join("clean"))
    );

    fs::rename(folder.path().join("a"), folder.path().join("b")).unwrap();
    assert!(run("b", "out").1.contains("another job (with root "));
}

#[cfg(unix)]
#[test]
fn running_again_notices_images_that_were_swapped_for_older_files() {
    let folder = tempdir().unwrap();
    let at = |name: &str| folder.path().join(name);
    let link = |image, name| std::os::unix::fs::symlink(Path::new(PICTURES).join(image), at(name));
    let run = |out: &str| {
        let call = format!("batches a --out {out} --size 8 --batch-size 1 --json");
        let report: serde_json::Value =
            serde_json::from_str(&dataprep(&folder, &call, &[]).1).unwrap();
        (report["steps_kept"].as_u64().unwrap(), saved_batches(&at(out)))
    };
    for (name, image) in [("a", "gray/text.png"), ("new", "gray/brick.png")] {
        fs::create_dir(at(name)).unwrap();
        for file in ["0.png", "1.png"] {
            fs::copy(Path::new(PICTURES).join(image), at(name).join(file)).unwrap();
        }
    }
    link("gray/text.png", "new/2.png").unwrap();
    link("gray/text.png", "a/2.png").unwrap();
    run("out");

    fs::rename(at("a"), at("old")).unwrap();
    fs::rename(at("new"), at("a")).unwrap();
    assert_eq!(run("out"), (1, run("swapped").1));

    fs::remove_file(at("a/2.png")).unwrap();
    link("gray/brick.png", "a/2.png").unwrap();
    assert_eq!(run("out"), (2, run("linked").1));
    assert_eq!(run("out").0, 3);
}

#[test]
fn lists_are_joined_numbered_and_grouped_by_shape() {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("a.csv"), "label,path\nwide,gray/text.png\nsquare,gray/brick.png")
        .unwrap();
    fs::write(folder.path().join("b.txt"), "gray/text.png wide\ngray/brick.png square").unwrap();
    let call = "batches a.csv b.txt --root PICTURES --classes wide,square --out out --no-shuffle \
                --size 8x64 --fit pad_width --aspect-groups --batch-size 2 --cache 1.5MB";
    assert_eq!(dataprep(&folder, call, &[]).0, 0);
    let mut found: Vec<_> = saved_batches(&folder.path().join("out"))
        .iter()
        .map(|it| {
            let labels = it.array::<i64, Ix1>("label").unwrap().to_vec();
            (it.array::<f32, Ix4>("image").unwrap().dim().3, labels)
        })
        .collect();
    found.sort();
    assert_eq!(found, [(8, vec![1, 1]), (21, vec![0, 0])]);
}

#[test]
fn help_explains_every_flag() {
    let help = |command| dataprep(&tempdir().unwrap(), &format!("{command} -h"), &[]).1;
    insta::assert_snapshot!(["batches", "check", "inspect"].map(help).join("\n"));
}
