from remembrancer.text.clean import clean_text


def test_only_what_cannot_be_stored_is_replaced():
    assert clean_text("a\x00b\ud83d Łódź\r\n🦊\x01") == "a\ufffdb\ufffd Łódź\r\n🦊\x01"
