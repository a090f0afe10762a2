def test_an_audit_reads_everything_and_sorts_its_findings(audit, endpoint):
    run = audit()

    assert (run.status, run.lines_read, run.lines_total) == ("complete", 14, 14)
    assert set(run.findings.values_list("path", "line", "verification")) == {
        ("app/views.py", 5, "confirmed"),
        ("jobs/queue.py", 3, "confirmed"),
        ("app/maths.py", 2, "refuted"),
    }
    assert endpoint.rejected == []
