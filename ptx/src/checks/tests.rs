const START: &str = "ld.param.b64 %rd9, [len];|mov.u32 %r1, %tid.x;|cvt.u64.u32 %rd1, %r1;|\
    setp.le.u64 %p1, %rd9, %rd1;";
const FIRST: &str = "@%p1 bra $A;";
const EFFECTS: &str = "ld.global.b32 %r3, [%rd5];|st.global.b32 [%rd6], %r3;";
const INDEX: &str = "add.s32 %r2, %r1, 1;|cvt.u64.u32 %rd2, %r2;|setp.gt.u64 %p2, %rd9, %rd2;";
const SECOND: &str = "@!%p2 bra $B;";
const END: &str = "ret;|$A:|call.uni a, ();|exit;|$B:|call.uni b, ();|exit;";

/// The body after the pass, with `|` for each line break.
fn merged(body: &str) -> String {
    let text = super::merge(&format!("{body}|}}").replace('|', "\n"));
    text.replace('\n', "|").replace('\t', "").trim_end_matches("|}").into()
}

#[test]
fn effects_wait_for_one_branch_and_are_still_made_if_a_later_check_fails() {
    let branch = "{|.reg .pred %failed;|.reg .b32 %largest;|.reg .b64 %widened;|\
        mov.pred %failed, 0;|mov.b32 %largest, %r1;|max.u32 %largest, %largest, %r2;|\
        cvt.u64.u32 %widened, %largest;|setp.ge.or.u64 %failed, %widened, %rd9, %failed;|\
        @%failed bra $L__checks_4;|}";
    let copy = format!("$L__checks_4:|{FIRST}|{EFFECTS}|{INDEX}|bra.uni $B;");
    for second in [SECOND, "@%p2 bra $OK;|bra.uni $B;|$OK:"] {
        assert_eq!(
            merged(&format!("{START}|{FIRST}|{EFFECTS}|{INDEX}|{second}|{END}")),
            format!(
                "{START}|{INDEX}|{branch}|{EFFECTS}|{}",
                END.replace("ret;", &format!("ret;|{copy}"))
            )
        );
    }
}

#[test]
fn a_check_that_fails_for_small_values_keeps_its_own_comparison() {
    let body = format!("{START}|{FIRST}|{INDEX}|@%p2 bra $B;|{END}");
    let text = merged(&body);
    assert!(text.contains("or.pred %failed, %failed, %p2;") && !text.contains("max"), "{text}");
}

#[test]
fn a_check_stays_behind_what_it_depends_on() {
    let sources = [
        "ld.global.b32 %r7, [%rd5];",
        "atom.add.u32 %r7, [%rd5], 1;",
        "mov.b32 %r7, 0;|add.s32 %r7, %r7, 1;",
        "st.global.b32 [%rd6], %r7;|mov.b32 %r7, 0;",
    ];
    for source in sources {
        let body =
            format!("{START}|{FIRST}|{source}|{}|{SECOND}|{END}", INDEX.replace("%r1", "%r7"));
        assert_eq!(merged(&body), body);
    }
}

#[test]
fn nothing_is_copied_that_other_threads_or_paths_take_part_in() {
    let walls = [
        "barrier.sync 0;",
        "shfl.sync.idx.b32 %r4, %r1, 0, 31, -1;",
        "add.cc.u32 %r4, %r1, 1;",
        "call.uni helper, ();",
        "$LOOP:",
        "@%p3 bra $ELSEWHERE;",
        "@%p3 st.global.b32 [%rd6], %r1;",
    ];
    for wall in walls {
        let body = format!("{START}|{FIRST}|{wall}|{INDEX}|{SECOND}|{END}");
        assert_eq!(merged(&body), body);
    }
}

#[test]
fn a_branch_whose_thread_may_go_on_is_no_check() {
    for end in ["$B:|@%p3 bra $A;|call.uni b, ();|exit;", "$B:|call.uni b, ();|ret;", "$B:|exit;"] {
        let body = format!("{START}|{FIRST}|{INDEX}|{SECOND}|ret;|$A:|call.uni a, ();|exit;|{end}");
        assert_eq!(merged(&body), body);
    }
}

#[test]
fn checks_that_share_a_panic_and_its_index_are_merged() {
    let second = INDEX.replace("%rd2", "%rd1");
    let body = format!("{{|{START}|{FIRST}|{EFFECTS}|{second}|@!%p2 bra $A;|{END}");
    let text = merged(&body);
    let (usual, copy) = text.split_once("ret;").unwrap();
    assert!(usual.contains(".reg .b64 %rdown<2>;") && usual.contains("max.u32"), "{text}");
    assert!(copy.contains("cvt.u64.u32 %rdown1, %r2;|mov.b64 %rd1, %rdown1;"), "{text}");

    let joined = merged(&body.replace("setp.gt", "$LOOP:|setp.gt"));
    assert!(joined.contains("setp.gt.u64 %p2, %rd9, %rd1;"), "{joined}");
}

#[test]
fn the_first_address_into_each_buffer_is_ready_at_the_branch() {
    let load = |address, start| {
        format!("add.s64 {address}, {start}, %rd2;|ld.global.b32 %r3, [{address}+4];")
    };
    let loads = [load("%rd11", "%rd5"), load("%rd12", "%rd5"), load("%rd13", "%rd6")].join("|");
    let text = merged(&format!("{START}|{FIRST}|{INDEX}|{SECOND}|{loads}|{END}"));
    let (ahead, behind) = text.split_once("@%failed bra").unwrap();
    let (usual, copy) = behind.split_once("ret;").unwrap();
    for part in [ahead, copy] {
        let names = ["%rd11", "%rd12", "%rd13", "ld.global"].map(|it| part.contains(it));
        assert_eq!(names, [true, false, true, false], "{text}");
    }
    assert_eq!([usual.matches("add.s64").count(), usual.matches("ld.global").count()], [1, 3]);
}
