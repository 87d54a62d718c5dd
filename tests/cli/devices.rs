//! What needs no back end but the CPU. `.ci/backends` runs the others.

use serde_json::json;

use crate::support::Project;

#[test]
fn auto_says_what_it_chose_and_a_device_redoes_nothing() {
    let project = Project::with_encoder();
    let said = project.run(&["train.syngen.steps=3"]).ok().stderr;
    let device = project.report()["devices"][0].as_str().unwrap().to_owned();
    assert_eq!(said.matches(&format!("device: {device}")).count(), 1, "{said}");
    project.append("pipeline.yaml", "device: [cuda:7, cuda:8]\n");
    project.run(&["train.syngen.steps=3", "device.memory_gb=1", "device.precision=half", "--device", "cpu"]).ok();
    assert_eq!((project.stages(), &project.report()["devices"]), (vec![], &json!(["cpu"])));
}

#[test]
fn a_device_that_cannot_be_had_stops_the_run_before_any_work() {
    let project = Project::with_encoder();
    for (device, feature, is_compiled) in [
        ("cuda:99", "cuda", cfg!(feature = "cuda")),
        ("tch:cuda:99", "tch", cfg!(feature = "tch")),
        ("vulkan:99", "vulkan", cfg!(feature = "vulkan")),
        ("metal:99", "metal", cfg!(feature = "metal")),
    ] {
        let (status, message) = match is_compiled {
            true => (1, format!("the device {device} was not found")),
            false => (2, format!("not compiled in: install again with `cargo install --features {feature}`")),
        };
        project.run(&["--device", device]).expect(status, &message).expect(status, "or use `--device cpu`");
        project.run(&["--device", device, "--dry-run"]).ok();
    }
    project.run(&["--device", "gpu"]).expect(2, "expected auto, cpu, cuda");
    project.run(&["device=gpu"]).expect(2, "`device.name` must be auto, cpu, cuda");
    project.run(&["--device", "cuda,cuda:0"]).expect(2, "named twice");
    assert!(!project.path("out").exists());
}
