import pytest

from benchlib.suites.functions import Outline

PYTHON = '''\
LIMIT = max(
    1, 2
)
class Store:
    def find(
        self, name
    ):
        if name:
            query = """
SELECT 1
"""
        return query

    def other(self):
        pass
'''
C = """\
static int
copy(char *s)
{
#ifdef X
    if (s) {
        goto out;
    }
#endif
out:
    return 0;
}
int n;
"""
JS = """\
app.get("/", (req, res) => {
  items.forEach(function (x) {
    use(x);
  });
  while (busy(req)) {
    wait();
  }
});
"""
RUBY = "class A\n  def show\n    if x\n      y\n    end\n  end\nend\n"
JAVA = "class A {\n\tvoid run(int a) throws E {\n\t\tgo(a);\n\t}\n}\n"


@pytest.mark.parametrize(
    ("text", "line", "function"),
    [
        (PYTHON, 2, None),
        (PYTHON, 10, (5, 12)),
        (PYTHON, 15, (14, 15)),
        (C, 6, (2, 11)),
        (C, 12, None),
        (JS, 3, (2, 4)),
        (JS, 6, (1, 8)),
        (RUBY, 4, (2, 6)),
        (JAVA, 3, (2, 4)),
    ],
)
def test_the_innermost_function_of_a_line(text, line, function):
    assert Outline(text.splitlines()).enclosing(line) == function
