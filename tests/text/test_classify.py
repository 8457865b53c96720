import pytest

from remembrancer.text.classify import domain, memory_type


@pytest.mark.parametrize(
    ("expected", "texts"),
    [
        ("semantic", ["We decided on PostgreSQL.", "Oslo is in Norway.", "我们决定用Redis。"]),
        ("procedural", ["Always squash before merging.", "To release, run make dist.", "我喜欢喝茶。"]),
        ("prospective", ["I need to renew my passport next month.", "下周打算去杭州。"]),
        ("episodic", ["We fixed the leak yesterday.", "昨天去了公园。", "Blue."]),
    ],
)
def test_memory_type(expected, texts):
    assert [memory_type(text) for text in texts] == [expected] * len(texts)


@pytest.mark.parametrize(
    ("expected", "texts"),
    [
        ("technology", ["Deploying the databases", "部署数据库"]),
        ("security", ["Report phishing", "修复漏洞"]),
        ("health", ["Two pills for migraines", "去医院体检"]),
        ("finance", ["Mortgage and taxes", "工资和房租"]),
        ("personal", ["My sister's wedding", "妈妈的生日"]),
        ("work", ["Meeting the client", "和同事开会"]),
        (None, ["The sky is grey", "", "grey " * 1000 + "mortgage"]),
    ],
)
def test_domain(expected, texts):
    assert [domain(text) for text in texts] == [expected] * len(texts)
