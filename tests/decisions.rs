//! Guards, maps and `jit_debug` events, tied to the lines that cause them.

use std::fs;

use crate::common::*;

#[test]
fn each_guard_has_the_class_that_its_line_calls_for() {
    let events = rows(&[
        "events",
        "samples/guard_kinds.log",
        "--category",
        "guard,map",
        "--by",
        "label,location",
    ]);
    for (line, label) in [
        (11, "branch"),
        (11, "frame state"),
        (12, "bounds"),
        (12, "strategy"),
        (12, "overflow"),
        (13, "class"),
        (13, "check"),
        (13, "invalidation"),
        (17, "dict lookup"),
        (17, "exception"),
        (21, "zero divisor"),
        (22, "signal"),
    ] {
        let here = on_line(&events, "guard_kinds.py", line);
        assert!(here.iter().any(|row| row["label"] == label), "no {label} on line {line}");
    }
    assert_eq!(row_with(&events, "label", "zero divisor")["location"]["line"], 21);
    assert_eq!(row_with(&events, "label", "check")["category"], "map");
}

#[test]
fn a_branch_taken_one_time_in_four_fails_that_often() {
    let guards = rows(&["guards", "samples/count_branch.log"]);
    let branch = row_with(&guards, "label", "branch");
    assert_eq!(branch["source"], "if i & 3 == 0:");
    near(branch["failures"].clone(), 25_000.0, 0.02);
}

#[test]
fn three_layouts_make_a_chain_of_two_bridges() {
    let guards = rows(&["guards", "samples/maps_poly.log"]);
    let chain = on_line(&guards, "maps_poly.py", 15)[0]["chain"].as_array().unwrap();
    assert_eq!(chain.len(), 2);
    near(chain[0]["entries"].clone(), 60_000.0, 0.03);
    near(chain[1]["entries"].clone(), 30_000.0, 0.03);
}

#[test]
fn a_map_site_names_its_attribute_and_splits_its_traffic() {
    for (name, line, attribute, expected) in
        [("maps_poly", 15, "x", &[30_000.0; 3][..]), ("orders", 17, "price", &[20_000.0, 60_000.0])]
    {
        let sites = rows(&["maps", &format!("samples/{name}.log")]);
        let site = on_line(&sites, &format!("{name}.py"), line)[0];
        assert_eq!(site["attribute"], attribute);
        assert_eq!(site["maps"], expected.len());
        for (index, &traffic) in expected.iter().enumerate() {
            near(site["traffic"][index].clone(), traffic, 0.03);
        }
    }
    assert_eq!(on_line(&rows(&["maps", "samples/orders.log"]), "orders.py", 25)[0]["maps"], 1);
}

#[test]
fn a_delayed_map_store_goes_back_to_its_line() {
    let sites = rows(&["maps", "samples/maps_transition.log"]);
    let transition = row_with(&sites, "label", "transition");
    assert_eq!(transition["location"]["line"], 15);
    assert_eq!(transition["attribute"], "extra");
    let allocation = row_with(&sites, "label", "allocation");
    assert_eq!(allocation["location"]["function"], "build");
    near(transition["executions"].clone(), 20_000.0 - 1040.0, 0.001);
    near(allocation["executions"].clone(), 20_000.0 - 1040.0, 0.001);
}

#[test]
fn debug_ops_are_sites_and_tracing_lines_are_only_recorded() {
    let log = fs::read_to_string(sample("orders.log")).unwrap();
    let events = rows(&["events", "samples/orders.log", "--category", "debug"]);
    for (label, truth) in [("map: read", 80_000.0), ("map: write", 50_000.0)] {
        let row = row_with(&events, "label", label);
        assert_eq!(row["sites"], log.matches(&format!("jit_debug('{label}'")).count());
        assert_eq!(row["recorded"], log.matches(&format!("jit_debug: {label} ")).count());
        near(row["executions"].clone(), truth, 0.025);
        assert_eq!(row["work"], 0);
    }
}

#[test]
fn by_arg_follows_one_map_through_both_loops() {
    let events = rows(&["events", "samples/orders.log", "--category", "debug", "--by", "arg"]);
    let [common, written, rare] = &events[..] else { panic!("{events:#?}") };
    assert_eq!(common["arg"], written["arg"]);
    assert_ne!(common["arg"], rare["arg"]);
    assert_eq!(common["arg_kind"], "map");
    near(common["executions"].clone(), 60_000.0, 0.025);
    near(rare["executions"].clone(), 20_000.0, 0.025);
    assert_eq!(rare["decisions"]["bridged"], rare["sites"]);
    assert_eq!(written["decisions"]["kept"], written["sites"]);
}

#[test]
fn a_listed_decision_points_at_a_guard_in_the_log() {
    let log = fs::read_to_string(sample("orders.log")).unwrap();
    let line = |number: &serde_json::Value| {
        log.lines().nth(number.as_u64().unwrap() as usize - 1).unwrap()
    };
    let mut events = rows(&["events", "samples/orders.log", "--category", "debug", "--list"]);
    events.retain(|row| row["sites"] == 1);
    assert_eq!(events.len(), log.matches("jit_debug('").count());
    for row in events {
        assert!(line(&row["line"]).contains("jit_debug('"));
        assert!(line(&row["decision"]["line"]).contains("guard_value("));
    }
}

#[test]
fn a_check_that_the_optimizer_removed_costs_nothing() {
    let events = rows(&["events", "samples/particles.log", "--label", "map: *"]);
    assert_eq!(events.len(), 5);
    // Only Particle.step reads `dimensions`, which never changes.
    let folded = row_with(&events, "label", "map: folded read int");
    near(folded["executions"].clone(), 40_000.0, 0.025);
    assert_eq!(folded["decisions"]["removed"], folded["sites"]);
    assert_eq!(folded["decision_work"], 0);
}

#[test]
fn calls_that_feed_debug_ops_are_instrumentation() {
    let calls = |log| rows(&["events", log, "--label", "instrumentation"]);
    assert_eq!(calls("samples/particles.log")[0]["category"], "call");
    assert!(calls("samples/guard_kinds.log").is_empty());
}

#[test]
fn show_draws_the_bridge_tree_and_the_ops() {
    let detail = json(&["show", "samples/count_branch.log", "--loop", "1", "--ops"]);
    let bridge = &detail["traces"][1];
    assert_eq!(bridge["parent"], 0);
    assert_eq!(bridge["location"]["line"], 7);
    near(bridge["entries"].clone(), 25_000.0, 0.02);
    let listing = text(&["show", "samples/count_branch.log", "--loop", "1", "--ops"]);
    assert!(listing.contains("if i & 3 == 0:") && listing.contains("int_and(i41, 3)"), "{listing}");
    assert!(!listing.contains("pypysig"));
    let unfolded = text(&["show", "samples/count_branch.log", "--loop", "1", "--ops", "--no-fold"]);
    assert!(unfolded.matches("getfield_raw_i").count() > listing.matches("getfield_raw_i").count());
}
