from kombu import Connection

from swarmweb.broker import Transport


def test_a_half_written_message_is_passed_over(tmp_path):
    folders = dict.fromkeys(["data_folder_in", "data_folder_out", "control_folder"], str(tmp_path))
    with Connection(transport=Transport, transport_options=folders) as broker:
        queue = broker.SimpleQueue("runs")
        (tmp_path / "0_unfinished.runs.msg").touch()
        queue.put("whole")
        assert queue.get(timeout=10).payload == "whole"
