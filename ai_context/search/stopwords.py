"""Words that say nothing about what a query is after. The index keeps them; queries drop them."""

WORDS = frozenset(
    """
    a about above after again all also am an and any anything are arent as at be because been
    before being between both but by can cannot cant could couldnt did didnt do does doesnt doing
    dont during each either else ever for from further had hadnt has hasnt have havent having he
    her here hers herself him himself his how i if in into is isnt it its itself just kind let
    likely many may me might more most much must my myself no nor not now of on once or other our
    ours ourselves please shall she should shouldnt so some something such than that the their
    theirs them themselves then there these they this those through to too until upon us very was
    wasnt we were werent what whatever when where whether which while who whom whose why will with
    within wont would wouldnt yet you your yours yourself
    и в во на с со по к у о об из за от до для не что как где когда кто какои какая какое какие
    почему это мы я ли а но или
    el la los las un una de del que en es y por para con cual como le les des du et est quel
    der das den dem ein eine und ist wie wo welche wir ich mit fur von zu
    """.split()
)
# Cut out of a query before it is split into characters, longest first.
PHRASES = """
    为什么 是什么 什么样 怎么样 有没有 是不是 什么 怎么 怎样 如何 哪些 哪个 哪里 哪儿 哪一 多少 是否
    请问 帮我 一下 我们 你们 咱们 这个 那个 可以 哪 谁 吗 呢 吧 啊 呀 啥 的 了 是
    ですか ますか 무엇 어떻게
    """.split()

# The rest affects only relevance, not ranking, and is given as stems.
# What people say to steer a conversation.
CHATTER = frozenset(
    """
    ok okay yes yeah yep nope sure thank thx ty hi hello hey bye great good nice cool perfect fine
    awesom lgtm sound look seem continu proceed ahead go keep tri wait hmm oh sorri right wrong
    got done still actual realli mayb alright pleas plz morn night help want need think know tell
    sai mean like thing stuff wai one bit littl lot next last first second previou earlier abov
    instead undo redo never mind nevermind out up down off over back make get take give put see
    use work well better best todai quick quickli exactli worri carri sens
    """.split()
)
_STEERING = """
    没问题 辛苦 谢谢 多谢 感谢 继续 好的 你好 再见 不错 很好 不对 对的 明白 收到 知道 等等 稍等
    试试 一次 一遍 就这样 这样 那样 这里 刚才 上面 下一步 看看 麻烦 需要 应该 现在 今天
    一个 这段 这些
    """
CHATTER_PHRASES = _STEERING.split() + PHRASES
# What nearly any request to a coding tool may hold.
GENERIC = frozenset(
    """
    add chang updat fix write creat remov delet move renam explain show check find run start stop
    new old code file function method class variabl line name valu type error bug issu problem
    comment exampl list string number loop return call differ simpl short shorter long summar
    summari refactor clean read print set open time step option version project case part result
    output input data test commit python javascript program
    代码 文件 函数 方法 变量 修改 添加 删除 解释 问题 错误 注释 例子 区别
    简单 使用 实现 运行 检查 测试
    """.split()
)
