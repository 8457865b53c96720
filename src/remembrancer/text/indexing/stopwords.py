"""Words too common to search by. Changing these lists changes the index terms, so stores must then be reindexed."""

_SPACED = """
a about above after again all also am an and any are as at be because been before being below between both but by
can cannot could did do does doing during each for from further had has have having he her here hers herself him himself
his how i if in into is it its itself just me might more most must my myself no nor not of off on once only onto or
other our ours ourselves out over shall she should so some such than that the their theirs them themselves then there
these they this those through to too under until up us very was we were what when where whether which while who whom
whose why will with would you your yours yourself yourselves
а бы был была были было в во вы где да для до его ее её если же за и из или их к как какая какие какой когда кто ли меня
мне мои мой моя мы на не но о об он она они от по с со так то ты у что это я
"""
STOP_WORDS = frozenset(_SPACED.split())

# Stop words that, written just so, are usually names.
NAMES = frozenset({"Will", "US", "IT", "WHO"})

# Characters that stand between words: a pair that holds one is no word, save for these few.
PARTICLES = frozenset("的了吗嗎呢吧啊呀么麼什我你您他她它们們是哪谁誰を")
WORDS_WITH_PARTICLES = frozenset({"目的", "的士", "了解", "酒吧", "网吧", "吉他", "迷你", "自我", "吗啡", "哪吒"})

# Characters that say little alone, but are part of many words.
COMMON_CHARACTERS = PARTICLES | frozenset(
    "在有和与與这這那个個些不没沒也就都很还還又把被着过過得之而或及怎为為啥几请請"
    "のはがにでともへかすまたしてだ"
    "은는이가을를에의도와과"
)
