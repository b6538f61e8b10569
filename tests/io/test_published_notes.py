def test_a_report_does_not_reveal_where_its_input_was_kept(cli, tmp_path):
    folder = tmp_path / "confidential"
    folder.mkdir()
    (folder / "forecasts.csv").write_text("question,forecaster,probability,remark\nq,a,90,x\nq,b,40,y\n")
    (folder / "outcomes.csv").write_text("question,outcome\nq,1\n")
    (folder / "other.csv").write_text("colour,size\nred,1\n")
    said = cli("run", folder, "--json", "--out", tmp_path / "out").err
    assert "Read forecasts.csv as" in said and "Not read: 'other.csv'" in said
    assert [path.name for path in (tmp_path / "out").iterdir() if b"confidential" in path.read_bytes()] == []


def test_a_report_does_not_name_whoever_was_left_out(cli, save, tmp_path):
    table = save("question,forecaster,probability,outcome\nq,a,0.9,1\nq,b,0.4,1\nq,Cheater,1,1\n", "contest.csv")
    assert "1 row from 1 forecaster" in cli("run", table, "--ignore", "Cheater", "--out", tmp_path / "out").err
    assert [path.name for path in (tmp_path / "out").iterdir() if b"Cheater" in path.read_bytes()] == []
