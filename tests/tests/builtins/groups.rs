//! What work-groups and sub-groups compute together, in groups of awkward shapes.

use std::collections::BTreeMap;

use vulcl_tests::{NdRange, Object, Random, Result, Session, sys};

use crate::evaluate_expressions;

/// Global and local sizes: one item, a short last group, three axes, and several scan batches.
const SHAPES: [([usize; 3], [usize; 3]); 4] = [
    ([2, 1, 1], [1, 1, 1]),
    ([90, 1, 1], [70, 1, 1]),
    ([10, 3, 3], [5, 3, 3]),
    ([600, 1, 1], [600, 1, 1]),
];

/// Takes a group's values in order, and the place of one work-item among them.
type Reference = fn(&[i64], usize) -> i64;

/// For either kind of group. `#` stands for the prefix of its functions.
const COLLECTIVES: &[(&str, Reference)] = &[
    ("#reduce_add(x)", |all, _| all.iter().sum()),
    ("(long)#reduce_add((float)x)", |all, _| all.iter().sum()),
    ("#reduce_min((long)x)", |all, _| *all.iter().min().unwrap()),
    ("#scan_inclusive_add(x)", |all, i| all[..=i].iter().sum()),
    ("#scan_exclusive_add((long)x)", |all, i| all[..i].iter().sum()),
    ("#scan_exclusive_max(x)", |all, i| *all[..i].iter().max().unwrap_or(&i32::MIN.into())),
    ("#broadcast(x, 0)", |all, _| all[0]),
    ("!!#any(x > 990)", |all, _| all.iter().any(|&x| x > 990).into()),
    ("!!#all(x > -990)", |all, _| all.iter().all(|&x| x > -990).into()),
];

const SUB_GROUP_ONLY: &[(&str, Reference)] = &[
    ("get_sub_group_size()", |all, _| all.len() as i64),
    ("#shuffle((short)x, get_sub_group_size() - 1 - lane)", |all, i| all[all.len() - 1 - i]),
    ("#shuffle_up(x, min(lane, 2u))", |all, i| all[i.saturating_sub(2)]),
    ("#ballot_exclusive_scan(#ballot(x < 0))", |all, i| count_negatives(&all[..i])),
    ("#ballot_bit_count(#ballot(x < 0) & get_sub_group_ge_mask())", |all, i| {
        count_negatives(&all[i..])
    }),
    ("#ballot_find_msb(#ballot(1))", |all, _| all.len() as i64 - 1),
    ("!!#inverse_ballot(#ballot(x < 0))", |all, i| (all[i] < 0).into()),
    ("#clustered_reduce_add(x, 4)", |all, i| all.chunks(4).nth(i / 4).unwrap().iter().sum()),
    ("!!#elect()", |_, i| (i == 0).into()),
    ("x < 0 ? #non_uniform_reduce_add(1) : 0", |all, i| {
        count_negatives(all) * i64::from(all[i] < 0)
    }),
];

fn count_negatives(values: &[i64]) -> i64 {
    values.iter().filter(|&&x| x < 0).count() as i64
}

/// `group` and `lane` are expressions for a work-item's group and its place there.
fn check_collectives(
    prefix: &str,
    group: &str,
    lane: &str,
    checks: &[(&str, Reference)],
) -> Result {
    let session = Session::new()?;
    let mut random = Random(4);
    let calls = ["x", group, "lane"].into_iter().chain(checks.iter().map(|&(call, _)| call));
    let calls: Vec<_> = calls.map(|call| call.replace('#', prefix)).collect();
    let prologue = format!("int x = input[i]; uint lane = {lane};");
    let max_size: usize = session.device.get_info(sys::CL_DEVICE_MAX_WORK_GROUP_SIZE)?;
    for (global, local) in
        SHAPES.into_iter().filter(|shape| shape.1.iter().product::<usize>() <= max_size)
    {
        let items = global.iter().product();
        let input: Vec<_> =
            (0..items).map(|_| (random.next_below(2000) as i64 - 1000) as u64).collect();
        let range = NdRange::new(&global).with_local_size(&local);
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for row in evaluate_expressions(&session, &prologue, &calls, &input, range, items)? {
            groups.entry(row[1]).or_default().push(row);
        }
        for mut rows in groups.into_values() {
            rows.sort_by_key(|row| row[2]);
            let values: Vec<_> = rows.iter().map(|row| row[0] as i64).collect();
            for (lane, row) in rows.iter().enumerate() {
                assert_eq!(row[2], lane as u64, "the ids in a group of {local:?}");
                for (&result, (call, reference)) in row[3..].iter().zip(checks) {
                    assert_eq!(result as i64, reference(&values, lane), "{call} in {local:?}");
                }
            }
        }
    }
    Ok(())
}

#[test]
fn work_groups_reduce_scan_and_vote() -> Result {
    check_collectives("work_group_", "get_group_id(0)", "get_local_linear_id()", COLLECTIVES)
}

#[test]
fn sub_groups_reduce_scan_shuffle_and_vote() -> Result {
    let group = "get_group_id(0) * 1000 + get_sub_group_id()";
    check_collectives(
        "sub_group_",
        group,
        "get_sub_group_local_id()",
        &[COLLECTIVES, SUB_GROUP_ONLY].concat(),
    )
}
