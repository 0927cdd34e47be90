//! A template harms no other, and shows no value of its inputs.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::fixtures::bombs;
use super::*;

/// The operator's peak memory in KiB, and the processor time of its ended children in clock ticks.
#[cfg(target_os = "linux")]
fn usage(operator: &Operator) -> (u64, u64) {
    let read = |file: &str| std::fs::read_to_string(format!("/proc/{}/{file}", operator.pid())).unwrap();
    let number = |text: &str, index: usize| text.split_whitespace().nth(index).unwrap().parse::<u64>().unwrap();
    let (status, stat) = (read("status"), read("stat"));
    (number(status.split_once("VmHWM:").unwrap().1, 0), number(stat.rsplit_once(')').unwrap().1, 13))
}

#[test]
#[cfg(target_os = "linux")]
fn a_bomb_fails_alone_and_once() {
    let s = Scenario::new();
    let operator = s.start();
    s.apply(secret("input", json!({"word": "one"})));
    let ytt = "#@ load('@ytt:data', 'data')\ndata: #@ data.values.i.data";
    s.apply(template("good", json!({"inputResources": [secret_input("i", "input")], "ytt": ytt})));
    s.wait_ready("SecretTemplate good");
    let (memory_before, _) = usage(&operator);

    for (index, (ytt, _)) in bombs().iter().enumerate() {
        s.apply(template(&format!("bomb-{index}"), json!({"ytt": ytt})));
    }
    s.patch("Secret input", json!({"stringData": {"word": "two"}}));
    wait_data(&s, "good", json!({"word": "two"}));
    for (index, (_, limit)) in bombs().iter().enumerate() {
        let failed = s.wait_condition(&format!("SecretTemplate bomb-{index}"), "TemplateSucceeded", "TemplateFailed");
        assert!(message(&failed, "Ready").contains(limit), "{}", failed["status"]);
        assert_eq!(s.get(&format!("Secret bomb-{index}")), None);
    }
    let (memory_after, ticks) = usage(&operator);
    assert!(memory_after < memory_before + (16 << 10), "from {memory_before} to {memory_after} KiB");
    // Each of the two loops took 200 ticks, which shows that the count works.
    assert!((300..1200).contains(&ticks), "{ticks}");

    s.patch("SecretTemplate bomb-0", json!({"spec": {"adoptExisting": true}}));
    s.wait_condition("SecretTemplate bomb-0", "TemplateSucceeded", "TemplateFailed");
    assert_eq!(usage(&operator).1, ticks, "the same template and inputs ran again");
    s.patch("SecretTemplate bomb-0", json!({"spec": {"ytt": "stringData: {a: b}"}}));
    s.wait_ready("SecretTemplate bomb-0");
}

#[test]
fn large_inputs_work_up_to_their_limit() {
    let s = Scenario::new();
    let _operator = s.start();
    s.apply(secret("large", json!({"text": "x".repeat(900_000), "word": "one"})));
    for (name, count) in [("few", 3), ("others", 2), ("many", 64)] {
        let inputs: Vec<_> = (0..count).map(|index| secret_input(&format!("i{index}"), "large")).collect();
        s.apply(template(name, json!({"inputResources": inputs, "template": {"data": {"word": "$(.i1.data.word)"}}})));
    }
    wait_data(&s, "few", json!({"word": "one"}));
    wait_data(&s, "others", json!({"word": "one"}));
    let refused = s.wait_condition("SecretTemplate many", "Ready", "InputsTooLarge");
    assert!(message(&refused, "Ready").starts_with("input i6:"), "{}", refused["status"]);
}

#[test]
fn no_part_of_an_input_reaches_status_events_or_logs() {
    // The first is a valid name, and the second is valid as nothing.
    const MARKERS: [&str; 2] = ["zqxjkvwzzq", "qwzxvkjq/ %\"`jjqzxw"];
    let s = Scenario::new();
    let mut operator = s.spawn(s.operator_command().env("RUST_LOG", "trace")).ready();
    s.grant(&s.account("reader"), "$ID", "[{apiGroups: [''], resources: [secrets, services], verbs: [get]}]");
    s.apply(secret("input", json!({"name": MARKERS[0], "junk": MARKERS[1]})));

    let (name, junk) = ("$(.s.stringData.name)", "$(.s.stringData.junk)");
    let references = [
        json!({"kind": "Secret", "name": name}),
        json!({"kind": "Secret", "name": junk}),
        json!({"kind": "Service", "name": name}),
        json!({"kind": "ConfigMap", "name": name}),
        json!({"kind": "Service", "namespace": name, "name": "a"}),
        json!({"kind": "Secret", "name": name, "fieldSelector": "bad"}),
    ];
    let bodies = [
        json!({"data": {"k": junk}}),
        json!({"metadata": {"name": junk}}),
        json!({"metadata": {"labels": {"k": junk}}}),
        json!({"stringData": {"k": "$(.s.stringData.junk[0])"}}),
        json!({"stringData": {"k": "$(.s.stringData[?(@.junk > 1)])"}}),
        json!({"stringData": {"k": "$(.s.data.absent)"}}),
        json!({"type": "kubernetes.io/dockerconfigjson", "stringData": {".dockerconfigjson": junk}}),
        json!({"type": "kubernetes.io/tls", "stringData": {"tls.crt": junk}}),
    ];
    let programs = [
        "a: #@ int(junk)",
        "a: #@ {}[name]",
        "a: #@ getattr(s, name)",
        "a: #@ json.decode(junk)",
        "#@ assert.equals(junk, 1)",
        "#@ print(junk); fail(s.data.junk)",
        "#@ fail(name[2:8].upper(), repr(junk))",
        "#@ fail(json.encode(s))",
        "--- #@ junk",
        "--- #@ {name: 1}",
        "stringData: #@ {junk: ''}",
        "stringData: #@ {name: None}",
        "stringData: #@ {name: 'x' * 1100000}",
        "metadata: #@ {'labels': {junk: ''}}",
        "#@yaml/text-templated-strings\ndata:\n  (@= name @): a\n  (@= '' + name @): b",
        "#@ assert.fail('the word ' + junk + ' will not do')",
    ];
    let header = "#@ load('@ytt:data', 'data'); load('@ytt:json', 'json'); load('@ytt:assert', 'assert')\n\
                  #@ s = data.values.s; name = s.stringData.name; junk = s.stringData.junk\n";
    let first = secret_input("s", "input");
    let by_reference = references.map(|mut reference| {
        reference["apiVersion"] = json!("v1");
        json!({"serviceAccountName": "reader", "inputResources": [first, {"name": "next", "ref": reference}], "template": {}})
    });
    let specs = (by_reference.into_iter())
        .chain(bodies.map(|body| json!({"inputResources": [first], "template": body})))
        .chain(programs.map(|program| json!({"inputResources": [first], "ytt": format!("{header}{program}")})));
    let names: Vec<_> = (specs.enumerate())
        .map(|(index, spec)| {
            s.apply(template(&format!("t{index}"), spec))["metadata"]["name"].as_str().unwrap().to_owned()
        })
        .collect();

    let mut shown = String::new();
    for name in &names {
        let failed = s.wait_until(&format!("SecretTemplate {name}"), |template| {
            let ready = condition(template, "Ready");
            ready["status"] == "False" && ready["reason"] != "Delivering"
        });
        let reason = &condition(&failed, "Ready")["reason"];
        let events = eventually("its Event", || {
            Some(s.events(name)).filter(|all| all.iter().any(|event| event["reason"] == *reason))
        });
        shown += &format!("{}\n{}\n", failed["status"], json!(events));
    }
    assert!(shown.contains("ytt line 3: the word *** will not do"), "{shown}");
    // A write is logged at the level DEBUG.
    s.apply(template("good", json!({"inputResources": [first], "template": {"stringData": {"k": junk}}})));
    s.wait_ready("SecretTemplate good");
    shown += &operator.http("/metrics").1;
    operator.stop();
    assert!(operator.log().contains("DEBUG") && operator.log().contains("will not do"));
    let shown = (shown + &operator.log()).to_lowercase();
    for marker in MARKERS {
        for (form, length) in [(marker.to_owned(), 4), (BASE64_STANDARD.encode(marker).to_lowercase(), 6)] {
            for part in (0..=form.len() - length).map(|at| &form[at..at + length]) {
                assert_eq!(shown.lines().find(|line| line.contains(part)), None, "{part}");
            }
        }
    }
}

#[test]
fn a_policy_that_quotes_a_computed_annotation_leaks_nothing() {
    let s = Scenario::new();
    let operator = s.start();
    let rule = json!({"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["secrets"], "resourceNames": ["$ID"]});
    let validation = json!({"expression": "false", "messageExpression": "'no ' + object.metadata.annotations.dsn + ' for ' + object.metadata.annotations.team"});
    let policy = |kind: &str, spec| json!({"apiVersion": "admissionregistration.k8s.io/v1", "kind": kind, "metadata": {"name": "$ID"}, "spec": spec});
    s.apply(policy(
        "ValidatingAdmissionPolicy",
        json!({"matchConstraints": {"resourceRules": [rule]}, "validations": [validation]}),
    ));
    s.apply(policy("ValidatingAdmissionPolicyBinding", json!({"policyName": "$ID", "validationActions": ["Deny"]})));
    s.cluster.wait_for_policies();
    s.set_source("hunter2");
    let input = json!({"name": "in", "ref": {"apiVersion": "v1", "kind": "Secret", "name": "source"}});
    let template = json!({"metadata": {"annotations": {"dsn": "user:$(.in.stringData.token)", "team": "billing"}}, "stringData": {"a": "b"}});
    s.put("SecretTemplate $ID", json!({"spec": {"inputResources": [input], "template": template}}));
    let refused = s.wait_condition("SecretTemplate $ID", "Ready", "TargetRefused");
    s.wait_note(&s.id, "TargetRefused", "no *** for billing");
    assert!(!format!("{} {}", refused["status"], operator.log()).contains("hunter2"));
}

#[test]
#[cfg(target_os = "linux")]
fn a_worker_that_is_killed_from_outside_is_run_again() {
    let s = Scenario::new();
    let operator = s.start();
    let endless = "#@ for a in range(100000):\n#@   text = 'a' * 10000000\n#@ end\nstringData: {a: b}";
    s.put("SecretTemplate slow", json!({"spec": {"ytt": endless}}));
    let worker = eventually("the operator's worker", || {
        let threads = std::fs::read_dir(format!("/proc/{}/task", operator.pid())).unwrap().flatten();
        let children: String =
            threads.filter_map(|it| std::fs::read_to_string(it.path().join("children")).ok()).collect();
        rustix::process::Pid::from_raw(children.split_whitespace().next()?.parse().ok()?)
    });
    rustix::process::kill_process(worker, rustix::process::Signal::KILL).unwrap();
    s.wait_note("slow", "WorkerFailed", "stopped from outside");
    s.wait_note("slow", "TemplateFailed", "");
}

#[test]
#[cfg(target_os = "linux")]
fn time_in_which_a_template_did_not_run_is_not_held_against_it() {
    let s = Scenario::new();
    let mut operator = s.start();
    let data: Value = (0..2000).map(|number| (format!("k{number}"), "v")).collect();
    s.apply(secret("input", data));
    let threads = || std::fs::read_dir(format!("/proc/{}/task", operator.pid())).unwrap().count();
    // Those that resolved the API server's address end after a while.
    eventually("the operator's own two threads alone", || threads() == 2);
    let values: Value = (0..300).map(|number| (format!("k{number}"), "$(range .i.data.*)$(end)done")).collect();
    s.apply(template(
        "slow",
        json!({"inputResources": [secret_input("i", "input")], "template": {"stringData": values}}),
    ));
    let started = Instant::now();
    while threads() == 2 && started.elapsed() < Duration::from_secs(60) {
        std::thread::sleep(Duration::from_millis(1));
    }
    std::thread::sleep(Duration::from_millis(20));
    operator.pause();
    std::thread::sleep(Duration::from_secs(11));
    operator.resume();
    s.wait_ready("SecretTemplate slow");
}
