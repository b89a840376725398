"""The few turns of phrase, in English and Chinese, that mean one thing wherever they stand.

Whether a clause lasts is for the scorer to judge. Patterns are matched against a sentence in
lower case whose quotations are blanked out.
"""

import re

from ai_context.util import sentences


def _any(*patterns: str) -> re.Pattern[str]:
    """Compile a pattern that matches where any of these does."""
    return re.compile("|".join(f"(?:{pattern})" for pattern in patterns), re.ASCII)


def plain(sentence: str) -> str:
    """Return a sentence as the patterns expect it. Each character keeps its position."""
    return re.sub("[A-Z]+", lambda found: found[0].lower(), sentences.unquoted(sentence))


_FILLER = (
    r"(?:(?:please|pls|plz|and|also|but|so|oh|ok|okay|hey|btw|fyi|just|actually|again|no|nope|yes"
    r"|yeah|note|important|thanks|well|seriously|honestly|one more thing|by the way)\b[ ,:!-]*){0,4}"
)
_CLAUSE = rf"(?:^|[,;:(—，] ?| - | -- ){_FILLER}"
_ZH_CLAUSE = r"(?:^|[，,；;：: ])(?:请|麻烦|另外|还有|对了|顺便|你要|你|帮我|给我|一定要|能不能|可以|能|务必|千万|要){0,4}"
_POLITE = r"(?:(?:can|could|would|will) (?:you|u) (?:please )?|i (?:want|need|'d like) you to )?"

# Ends where the thing to remember starts.
REQUEST = _any(
    rf"{_CLAUSE}{_POLITE}(?:always )?(?:rem+em?m?ber|rember|rmb|memori[sz]e|(?:keep|bear) (?:this |it )?in mind"
    r"|(?:don'?t|do not|never) forget|(?:make|take) a (?:mental )?note(?: of)?|take note(?: of)?"
    r"|(?:note|jot|write) (?:this |that |it )?down)\b"
    r"(?! (?:in|into|on) (?:the|a)\b| (?:me|when|how|what|where|the (?:last|user|selected|scroll)|which|if)\b)"
    r"(?: (?:this|these|the following)(?=[,:.]| -| for|$))?"
    r"(?: for (?:later|next time|the future|future \w+))?(?: that\b)?",
    rf"{_CLAUSE}{_POLITE}(?:save|add|store|commit|put|keep|record)(?: this| that| it)? (?:to|in|into) "
    r"(?:your (?:long[- ]term )?(?:notes|memory)|(?:long[- ]term )?memory(?=[:,.]| -| that|$))(?: that\b)?",
    rf"{_CLAUSE}{_POLITE}(?:make|add|create) (?:it )?an? (?:new |cursor |project )?rule (?:that|saying|so that)\b",
    rf"{_CLAUSE}(?:(?:a )?note |something to remember |(?:save|keep|store) this )?for "
    r"(?:(?:your )?future (?:reference|sessions?|conversations?|chats?|you)|the record|the future"
    r"|your (?:notes|memory|records)|(?:next time|later)(?=[:,]| -))",
    rf"{_CLAUSE}{_POLITE}(?:save|store|retain|record|log|file|keep|hold on ?to|hang on ?to|pin|stash)(?: this| that| it)?(?: one| away)?"
    r"(?: (?:as an? (?:\w+ )?(?:fact|memory|note|rule)|for (?:later|next time|good|(?:future|later|other) \w+)|somewhere|permanently|in mind))?(?= ?[:—]| - )",
    r"^(?:memo|(?:a )?(?:permanent|mental) note|worth (?:keeping|saving|noting))(?= ?[:—]| - )",
    r"^[^，,：:]{0,14}(?:记住|记下来?|记着|记牢|一直记得|存个档|存一下|存下来|留个记录|记录一下|做个记录|记个|以后用得[上到]|备忘|留个?[底档]|记在|记到)"
    r"(?!我|密码)[^，,：:的 ]{0,8}(?:，[^，：]{0,12}(?=：))?(?=[，,：: ])",
    r"[，,] ?(?:这个|这点|这条|这事)?你?(?:要|得|先|给我|帮我|可得)?记(?:住|一下|着|好|牢|下来?)[^的]{0,14}$",
    rf"{_CLAUSE}(?:so (?:that )?you (?:know|remember)(?: for)? (?:next time|later|in (?:the )?future)"
    r"|note to (?:your)?self|(?:one thing|something|things?) to (?:remember|keep in mind)(?: is)?"
    r"|worth remembering|(?:you should|you need to) remember)(?: that\b)?",
    rf"{_ZH_CLAUSE}(?:记住(?!我?(?:的?密码|账号|用户|上次|登录)|我[”\"」的]?(?:勾|复|选|功|按|这个|那个|$))"
    r"|(?<=要)记得|牢记|切记|谨记|记一下|记一笔|记下来?|记着点?|记好了?|记牢|备忘|别忘了|不要忘[了记]"
    r"|(?:存|记|写|加)(?:到|进|入)(?:你的)?(?:长期)?记忆[里中]?)(?:一下|了|啊|哈|哦)?(?:这一?[点条个](?=[，：:,]))?",
)

# These say outright that the rest holds beyond today.
FROM_NOW_ON = _any(
    r"\b(?:(?<!days )from (?:now|here|today|this point) on(?:wards?)?(?! the)|^from now\b|(?:going|moving) forwards?"
    r"|henceforth|in (?:the )?future(?=,| please| always| never| don'?t| use)|^in (?:the )?future"
    r"|(?:standing|house|general|hard|ground|golden|team|new|permanent) (?:rule|order|instruction)\b|make (?:it|this) a (?:habit|rule)|any other day|as a rule|rule of thumb"
    r"|for all future|in (?:all|every|any) (?:future|of my|my) \w+|ever again|not (?:just|only) this)",
    r"从现在[开起]|从今|今后|往后(?![挪移退推放翻])|下次(?:记得|别|不要|请)|说了多少[遍次]|再也不要|长期(?:要求|有效)",
    r"(?:^|[，, ]|你|我们|咱们|项目|仓库|还有|另外|记得|请)以后(?!再|有空|可能|也许|会不会)",
)

QUESTION = _any(
    r"[?？]\W*$|[吗呢么][。！!]?$|是不是|要不要|能不能|有没有|为什么|为啥|^是?什么|怎么(?:办|回事|样)",
    rf"^{_FILLER}(?:what|why|how|which|where|who|is|are|does|did|should|would|could|can|do (?:you|we|i))\b",
)

FOR_NOW = _any(
    r"\b(?:for now|for today|right now|this time|this once|just this|for the moment|temporar(?:y|ily)|(?<!beyond )today(?!'s)|tonight"
    r"|tomorrow|this (?:morning|afternoon)|in this case|for this (?!repo|project|codebase|team|app|service|product|library|stack)\w+"
    r"|before you (?:finish|go|stop|continue)|when you'?re done|afterwards)\b",
    r"这次|这回|暂时|临时|先别|先不(?!.*(?:不够|因为))|今天|明天|等会|一会|待会|刚才|这一版",
)

# What follows one of these is somebody else's words.
REPORTED = _any(
    r"\b(?:says?|said|saying|reads|wrote|claims?|states?|prints?|titled|labell?ed|translate|the (?:text|sentence|phrase))\b",
    r"写着|写的是|台词|提示|文案|翻译|他说|她说|文档说|显示",
)

# After "remember": a step of today's task.
ERRAND = _any(
    r" (?:to|about) (?!.*\b(?:whenever|every|always|each|any)\b)|(?:把|先|跑|提交|更新|加上|删|改)"
)

# The start of a sentence that explains the one before it.
REASON = _any(
    r"(?:because|since|mainly|mostly|the reason|reason|it'?s|it |they |that way|它|因为|原因|主要是|理由)"
)

# Where a sentence turns from a lasting statement to today's task.
THEN_A_TASK = _any(
    r"[,;] (?:and |so )?(?:now|then|next|anyway),? (?:please )?(?:fix|add|go|run|write|make|update|let'?s)\b|[，；](?:现在|然后)(?:帮我|把|去)"
)

# A rule that only points at what was just done.
THAT_WAY = _any(
    r"\b(?:do|keep|write|use) (?:it|this|that)(?: (?:that|this) way| like (?:that|this))?(?: from now on| going forward)?[.!]?$|都?(?:这样|这么)[做写办]?[吧。]?$"
)

# A whole prompt that is only a greeting or thanks.
PLEASANTRY = _any(
    r"\W*(?:(?:hi|hello|hey|thanks?|thank you|thx|ty|bye|great|perfect|nice|cool|cheers|a lot|你好|谢谢|多谢|再见)\W*){1,4}$"
)

SAID_BEFORE = _any(
    r"\bi(?:'ve| have)? (?:already )?(?:told (?:you|u)|said (?:it|this|that))(?: this| that)? (?:before|already|\w+ times)\b",
    r"\bi keep (?:telling|saying)|\bhow many times|\bas a (?:standing )?habit\b|说过(?:多少|好几|很多)|老规矩",
)
STANDING_ORDER = _any(
    rf"^{_FILLER}(?:always|never(?! ?mind)|don'?t ever) (?!(?:been|seen|had|got|did|was|\w+[^e]ed|\w+[^su]s|the|an?|on)\b)",
    rf"^{_FILLER}i (?:\w+ )?prefer (?!it\b|this|that|the\b|your|option)",
)
_NAME = r"(?!(?:the|an?|this|that|it|my|your)\b)[\w.+#-]+(?: [\w.+#-]+)?"
CHOICE = _any(
    rf"^{_FILLER}use {_NAME}(?:,? not| instead of| rather than|,? never) {_NAME}\W*$",
    r"^we(?:'ve| have)? (?:decided|agreed|chose|settled on|(?:only |always |never |don't )?use)\b(?! (?:it|this|that)\b)",
)
QUOTATION = _any(r"\b(?:says?|said|reads|wrote|prints?|shows?):? _{12}")
# An order for one piece of work, unless a word in it reaches further.
TASK = _any(
    rf"^(?!.*\b(?:all|any|every|each|always|never|whenever|when|before|after|as usual|from now|rule)\b){_FILLER}(?:now |then |go )?"
    r"(?:add|fix|update|check|create|set up|implement|show|explain|tell|find|look|review|continue|push|remove|delete|change|rename|refactor|try|help)\b",
    r"^(?:帮我|我要先|我想)",
)
THIS_STEP = _any(
    r"\b(?:just (?:tell|show|explain|answer)|no code|(?:don'?t|do not) (?:write|change|edit) (?:any ?)?(?:code|thing)|yet)\b",
    r"其[他它].{0,4}不(?:要|用)?[改动变]",
)
# A question, a heading, or a line of code.
NO_STATEMENT = _any(
    r"^(?!.*\b(?:from now on|going forward)\b).*[?？吗呢]$|[:：]$|^\S+ ?= |^\W*\w+\(.*\)\W*$"
)
OPENS_RULES = _any(
    rf"^{_FILLER}(?:from now on|going forward|always|never|以后|今后)\W*$",
    r"\b(?:my|our|house|ground|standing) (?:\w+ )?(?:rules|conventions|preferences)(?: are)?:$",
)
ABOUT_EVERY_PROJECT = _any(
    r"\b(?:all|any|every|across)(?: of)?(?: my| our)? (?:projects?|repos?)\b|\bglobally\b|所有项目|任何项目"
)
ABOUT_THIS_PROJECT = _any(
    r"\b(?:this|our|the) (?:repo|repository|project|codebase|code base|monorepo|team|app|site)\b",
    r"\bhere\b|\bwe\b|项目|仓库|我们|咱们|团队",
)
ABOUT_THE_PERSON = _any(
    r"\b(?:i|i'm|im|i've|i'd|me|my|answers?|reply|replies|respond|responses?|explanations?)\b",
    r"我(?!们)|回答|回复",
)
