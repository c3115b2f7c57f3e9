use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::*;

/// `Kind/name`, or a ConfigMap's name.
fn id(text: &str) -> ObjectId {
    let (kind, name) = text.split_once('/').unwrap_or(("ConfigMap", text));
    ObjectId::new("", kind, None, name)
}

fn graph(nodes: &[(&str, Action)], edges: &[(&str, &str, Reason)]) -> Result<Graph, Cycle> {
    let edges: Vec<_> = edges
        .iter()
        .map(|&(from, to, reason)| (id(from), id(to), reason))
        .collect();
    let nodes = nodes
        .iter()
        .map(|(name, action)| (id(name), action.clone()))
        .collect();
    Graph::new(
        nodes,
        edges.iter().map(|(from, to, reason)| (from, to, *reason)),
    )
}

fn drive(graph: &Graph, outcome: impl Fn(Task<'_>) -> Outcome) -> HashMap<ObjectId, Verdict> {
    let mut run = graph.run();
    while let Some(task) = run.next_task() {
        run.report(task, outcome(task));
    }
    assert!(run.is_finished());
    run.verdicts()
        .map(|(id, verdict)| (id.clone(), verdict.clone()))
        .collect()
}

fn failed() -> Outcome {
    Outcome::Failed("no".into())
}

#[test]
fn every_row_of_the_skip_table() {
    use Action::{Apply, Leave, Prune};
    use Cause::{Kept, StrategyMismatch};
    let skipped = |other: &str, cause| Verdict::Skipped(id(other), cause);
    let (crd, namespace) = ("CustomResourceDefinition/widgets", "Namespace/team");
    let retained = Action::Retain(Retention::Annotated);
    // `top` needs `base`. The row's outcome is that of the one that goes first.
    #[rustfmt::skip]
    let rows = [
        (Apply, ("base", Apply), Reason::Role, failed(), skipped("base", Cause::Failed), Verdict::Failed("no".into())),
        (Apply, ("base", Apply), Reason::Role, Outcome::TimedOut, skipped("base", Cause::TimedOut), Verdict::TimedOut),
        (Apply, ("base", Apply), Reason::Role, Outcome::Done, Verdict::Applied, Verdict::Applied),
        (Apply, (crd, Prune), Reason::Definition, Outcome::Done, skipped(crd, StrategyMismatch), skipped("top", StrategyMismatch)),
        (Apply, (namespace, Prune), Reason::Namespace, Outcome::Done, skipped(namespace, StrategyMismatch), skipped("top", StrategyMismatch)),
        (retained.clone(), (crd, Prune), Reason::Definition, Outcome::Done, Verdict::Retained(Retention::Annotated), skipped("top", Kept)),
        (retained, (namespace, Prune), Reason::Namespace, Outcome::Done, Verdict::Retained(Retention::Annotated), skipped("top", Kept)),
        (Prune, (crd, Prune), Reason::Definition, failed(), Verdict::Failed("no".into()), skipped("top", Cause::Failed)),
        (Prune, (namespace, Prune), Reason::Namespace, Outcome::TimedOut, Verdict::TimedOut, skipped("top", Cause::TimedOut)),
        (Prune, (crd, Prune), Reason::Definition, Outcome::Declined("in use".into()), Verdict::Declined("in use".into()), skipped("top", Kept)),
        (Prune, (crd, Prune), Reason::Definition, Outcome::Done, Verdict::Pruned, Verdict::Pruned),
    ];
    for (top, (base, action), reason, outcome, top_verdict, base_verdict) in rows {
        let first = id(if top == Apply { base } else { "top" });
        let nodes = [
            ("top", top),
            (base, action),
            ("unrelated", Apply),
            ("obsolete", Prune),
            ("foreign", Leave),
        ];
        let graph = graph(&nodes, &[("top", base, reason)]).unwrap();
        let verdicts = drive(&graph, |task| {
            if *task.object() == first {
                outcome.clone()
            } else {
                Outcome::Done
            }
        });
        assert_eq!(
            (&verdicts[&id("top")], &verdicts[&id(base)]),
            (&top_verdict, &base_verdict)
        );
        assert_eq!(
            (&verdicts[&id("unrelated")], &verdicts[&id("obsolete")]),
            (&Verdict::Applied, &Verdict::Pruned)
        );
        assert!(!verdicts.contains_key(&id("foreign")));
    }
}

#[test]
fn a_skip_travels_on_in_both_directions() {
    let edges = [("c", "b", Reason::Role), ("b", "a", Reason::Role)];
    for (action, failing, last) in [(Action::Apply, "a", "c"), (Action::Prune, "c", "a")] {
        let graph = graph(&["a", "b", "c"].map(|name| (name, action.clone())), &edges).unwrap();
        let verdicts = drive(&graph, |task| {
            if task.object().name == failing {
                failed()
            } else {
                Outcome::Done
            }
        });
        assert_eq!(
            verdicts[&id(last)],
            Verdict::Skipped(id("b"), Cause::Skipped)
        );
    }
}

#[test]
fn waiting_for_readiness_holds_up_only_those_that_need_it() {
    let nodes = [
        ("csv", Action::Apply),
        ("owned", Action::Apply),
        ("later", Action::Apply),
        ("old", Action::Prune),
    ];
    let graph = graph(
        &nodes,
        &[
            ("owned", "csv", Reason::Owner),
            ("later", "csv", Reason::DependsOn),
        ],
    )
    .unwrap();
    let (csv, owned, old, mut run) = (id("csv"), id("owned"), id("old"), graph.run());
    assert_eq!(
        [run.next_task(), run.next_task()],
        [Some(Task::Apply(&csv)), None]
    );
    run.report(Task::Apply(&csv), Outcome::Done);
    assert_eq!(
        [run.next_task(), run.next_task()],
        [Some(Task::AwaitReady(&csv)), Some(Task::Apply(&owned))]
    );
    run.report(Task::Apply(&owned), Outcome::Done);
    run.report(Task::Apply(&csv), failed());
    assert_eq!(
        run.next_task(),
        None,
        "a repeated report is ignored, and pruning waits for all applying"
    );
    run.report(Task::AwaitReady(&csv), Outcome::TimedOut);
    assert_eq!(run.next_task(), Some(Task::Prune(&old)));
    let verdicts: HashMap<_, _> = run.verdicts().collect();
    assert_eq!(verdicts[&owned], &Verdict::Applied);
    assert_eq!(
        verdicts[&id("later")],
        &Verdict::Skipped(csv.clone(), Cause::TimedOut)
    );
}

#[test]
fn a_cycle_is_reported_as_its_path_without_what_hangs_on_it() {
    let nodes = ["a", "b", "c", "d"].map(|name| (name, Action::Apply));
    let edges = [("a", "b"), ("b", "c"), ("c", "d"), ("d", "b")]
        .map(|(from, to)| (from, to, Reason::DependsOn));
    assert_eq!(
        graph(&nodes, &edges).unwrap_err(),
        Cycle(vec![id("b"), id("c"), id("d")])
    );
}

#[test]
fn a_chain_of_100_000_sorts_and_skips_on_a_small_stack() {
    let chain = || {
        let ids: Vec<_> = (0..100_000).map(|n| id(&format!("{n:06}"))).collect();
        let nodes = || ids.iter().map(|id| (id.clone(), Action::Apply)).collect();
        let edges = || {
            ids.windows(2)
                .map(|pair| (&pair[0], &pair[1], Reason::DependsOn))
        };
        let graph = Graph::new(nodes(), edges()).unwrap();
        assert!(graph.apply_order().eq(ids.iter().rev()));
        let verdicts = drive(&graph, |_| failed());
        assert_eq!(
            verdicts
                .values()
                .filter(|verdict| matches!(verdict, Verdict::Skipped(..)))
                .count(),
            99_999
        );
        let closed = Graph::new(
            nodes(),
            edges().chain([(&ids[99_999], &ids[0], Reason::DependsOn)]),
        );
        assert_eq!(closed.unwrap_err().0.len(), 100_000);
    };
    std::thread::Builder::new()
        .stack_size(256 << 10)
        .spawn(chain)
        .unwrap()
        .join()
        .unwrap();
}

#[test]
fn substitutions_copy_a_field_or_replace_a_token() {
    let annotation = "- {sourceRef: {kind: Service, name: s}, sourcePath: '$.spec.ports[?(@.name==\"web\")].port', \
                      targetPath: $.data.my-url, token: '${port}'}\n\
                      - {sourceRef: {kind: Service, name: s}, sourcePath: '$.spec.ports[0]', targetPath: \"$['a/b']\"}";
    let mut target = json!({"data": {"my-url": "s:${port}"}, "a/b": null});
    target["metadata"]["annotations"][mutation::ANNOTATION] = annotation.into();
    let source = json!({"spec": {"ports": [{"name": "db"}, {"name": "web", "port": 80}]}});
    let substitutions = mutation::substitutions(&id("target"), &target).unwrap();
    substitutions
        .iter()
        .for_each(|each| each.make(&source, &mut target).unwrap());
    assert_eq!(
        (&target["data"]["my-url"], &target["a/b"]),
        (&json!("s:80"), &json!({"name": "db"}))
    );
    assert!(
        substitutions[0]
            .make(&json!({}), &mut target)
            .unwrap_err()
            .contains("Service/s")
    );
}

const SIZE: usize = 12;

/// Edges between shuffled numbers that can form no cycle, and the numbers that fail.
fn acyclic() -> impl Strategy<Value = (Vec<(usize, usize, Reason)>, BTreeSet<usize>)> {
    let edge = (
        0..SIZE,
        0..SIZE,
        prop::sample::select(vec![Reason::Owner, Reason::DependsOn]),
    );
    let ranks = Just((0..SIZE).collect::<Vec<_>>()).prop_shuffle();
    let edges = (prop::collection::vec(edge, 0..20), ranks).prop_map(|(edges, rank)| {
        edges
            .into_iter()
            .filter(|(a, b, _)| a != b)
            .map(|(a, b, why)| (rank[a.max(b)], rank[a.min(b)], why))
            .collect()
    });
    (edges, prop::collection::btree_set(0..SIZE, 0..3))
}

fn numbered(edges: &[(usize, usize, Reason)], action: &Action) -> (Vec<ObjectId>, Graph) {
    let ids: Vec<_> = (0..SIZE).map(|n| id(&format!("{n:02}"))).collect();
    let nodes = ids
        .iter()
        .rev()
        .map(|id| (id.clone(), action.clone()))
        .collect();
    let graph = Graph::new(
        nodes,
        edges
            .iter()
            .map(|&(from, to, why)| (&ids[from], &ids[to], why)),
    )
    .unwrap();
    (ids, graph)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn the_order_respects_every_edge_and_is_otherwise_plain((edges, _) in acyclic()) {
        let (ids, graph) = numbered(&edges, &Action::Apply);
        let position = |n: usize| graph.apply_order().position(|id| *id == ids[n]).unwrap();
        prop_assert!(edges.iter().all(|&(from, to, _)| position(to) < position(from)));
        prop_assert!(numbered(&edges, &Action::Prune).1.prune_order().eq(graph.objects().rev().map(|(id, _)| id)));
        let harmless: Vec<_> = edges.into_iter().filter(|(from, to, _)| to < from).collect();
        prop_assert!(numbered(&harmless, &Action::Apply).1.apply_order().eq(&ids));
    }

    #[test]
    fn exactly_what_a_failure_reaches_is_skipped((edges, failing) in acyclic(), pruning in any::<bool>()) {
        let (ids, graph) = numbered(&edges, if pruning { &Action::Prune } else { &Action::Apply });
        let mut reached = BTreeSet::new();
        for &(from, to, _) in edges.iter().cycle().take(edges.len() * SIZE) {
            let (first, then) = if pruning { (from, to) } else { (to, from) };
            if failing.contains(&first) || reached.contains(&first) {
                reached.insert(then);
            }
        }
        let fails = |task: Task<'_>| failing.iter().any(|&n| ids[n] == *task.object());
        let verdicts = drive(&graph, |task| if fails(task) { failed() } else { Outcome::Done });
        let skipped: BTreeSet<_> = (0..SIZE).filter(|&n| matches!(verdicts[&ids[n]], Verdict::Skipped(..))).collect();
        prop_assert_eq!(skipped, reached);
    }
}
