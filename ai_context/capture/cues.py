"""The turns of phrase, in English and Chinese, that tell lasting statements from passing ones.

Patterns are matched against a sentence in lower case whose quotations are blanked out.
"""

import re


def _any(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(f"(?:{pattern})" for pattern in patterns), re.ASCII)


_FILLER = (
    r"(?:(?:please|pls|plz|and|also|but|so|oh|ok|okay|hey|btw|fyi|just|actually|again|no|nope|yes"
    r"|yeah|note|important|thanks|well|seriously|honestly|one more thing|by the way)\b[ ,:!-]*){0,4}"
)
_CLAUSE = rf"(?:^|[,;:(—，] ?| - | -- ){_FILLER}"
_ZH_CLAUSE = r"(?:^|[，,；;：: ])(?:请|麻烦|另外|还有|对了|顺便|你要|你|帮我|给我|一定要|务必|千万|要){0,4}"
_POLITE = r"(?:(?:can|could|would|will) (?:you|u) (?:please )?|i (?:want|need|'d like) you to )?"
_ADVERB = (
    r"(?:(?:really|much|strongly|generally|usually|always|personally|just|also|still|do|mostly"
    r"|normally|definitely|absolutely|honestly|kinda|all|both|finally|already|actually) ){0,2}"
)
_WE = rf"\b(?:we|i|the team|our team|team|they|everyone)(?:'ve|'re|'m| have| has| are| am)? {_ADVERB}"
_PLACE = r"(?:repo|repository|project|codebase|code base|monorepo|team|company|org|workspace)"

# Ends where the thing to remember starts.
REQUEST = _any(
    rf"{_CLAUSE}{_POLITE}(?:always )?(?:rem+em?m?ber|rember|memori[sz]e|(?:keep|bear) (?:this |it )?in mind"
    r"|(?:don'?t|do not|never) forget|(?:make|take) a (?:mental )?note(?: of)?|take note(?: of)?"
    r"|(?:note|jot|write) (?:this |that |it )?down)\b"
    r"(?! (?:me|when|how|what|where|the (?:last|user|selected|scroll)|which|if)\b)"
    r"(?: (?:this|these|the following)(?=[,:.]| -| for|$))?"
    r"(?: for (?:later|next time|the future|future \w+))?(?: that\b)?",
    rf"{_CLAUSE}{_POLITE}(?:save|add|store|commit|put|keep|record)(?: this| that| it)? (?:to|in|into) "
    r"(?:your (?:long[- ]term )?(?:notes|memory)|(?:long[- ]term )?memory(?=[:,.]| -| that|$))(?: that\b)?",
    rf"{_CLAUSE}(?:(?:a )?note |something to remember |(?:save|keep|store) this )?for "
    r"(?:(?:your )?future (?:reference|sessions?|conversations?|chats?|you)|the record|the future"
    r"|your (?:notes|memory|records)|(?:next time|later)(?=[:,]| -))",
    rf"{_CLAUSE}(?:so (?:that )?you (?:know|remember)(?: for)? (?:next time|later|in (?:the )?future)"
    r"|note to (?:your)?self|(?:one thing|something|things?) to (?:remember|keep in mind)(?: is)?"
    r"|worth remembering|(?:you should|you need to) remember)(?: that\b)?",
    rf"{_ZH_CLAUSE}(?:记住(?!我?(?:的?密码|账号|用户|上次|登录)|我[”\"」的]?(?:勾|复|选|功|按|这个|那个|$))"
    r"|牢记|切记|谨记|记一下|记一笔|记下来?|记着点?|记好了?|记牢|备忘|别忘了|不要忘[了记]"
    r"|(?:存|记|写|加)(?:到|进|入)(?:你的)?(?:长期)?记忆[里中]?)(?:一下|了|啊|哈|哦)?(?:这一?[点条个](?=[，：:,]))?",
)

# These say outright that the rest holds beyond today, which outweighs any sign of a passing remark.
FROM_NOW_ON = _any(
    r"\b(?:from (?:now|here|today|this point) on(?:wards?)?|from now\b|(?:going|moving) forwards?"
    r"|henceforth|in (?:the )?future(?=,| please| always| never| don'?t| use)|^in (?:the )?future"
    r"|(?:standing|house|general|hard|ground|golden|team|new) rule\b|as a rule|rule of thumb"
    r"|for all future|in (?:all|every|any) (?:future|of my|my) \w+|ever again|not (?:just|only) this)",
    r"从现在[开起]|从今|今后|往后(?![挪移退推放翻])|下次(?:记得|别|不要|请)|说了多少[遍次]|再也不要",
    r"(?:^|[，, ]|你|我们|咱们|项目|仓库)以后(?!再|有空|可能|也许|会不会)",
)

INSTRUCTION = _any(
    rf"{_CLAUSE}(?:you (?:should|must|need to|can) |we (?:should |must )?|make sure (?:to|you) )?"
    r"(?:always|never(?! ?mind))(?: ever)? "
    r"(?!(?:been|seen|had|got|heard|thought|knew|did|was|\w+[^e]ed|\w+[^su]s|the|an?|on)\b)",
    r"\b(?:don'?t|do not) ever\b|\bunder no circumstances|\b(?:should|must) (?:always|never)\b",
    rf"{_CLAUSE}(?:whenever|every ?time|any ?time|each time) (?:you|u|we)\b",
    rf"{_CLAUSE}(?:when|whenever|if|any ?time) i (?:say|ask|write|mention|type|tell)\b.*"
    r"(?:\bmeans?\b|, (?:just |always |only )?(?:give|use|run|do|keep|show|assume|don'?t)\b)",
    rf"{_CLAUSE}(?:when|whenever|before|after) (?:you )?(?:\w+ing|write|add|create|touch|change|edit|commit)"
    r" (?:an?y? |new |\w+s\b).{0,80}, (?!it\b|i\b|the\b|there\b|we\b)",
    r"\b(?:before|after|on|for|with) (?:every|each|any) (?:commit|push|pr|pull request|release|merge|deploy)",
    rf"{_CLAUSE}(?:all|every|any|each) (?:[\w/-]+ ){{1,5}}(?:must|ha(?:s|ve) to|go(?:es)? (?:through|in|under)"
    r"|needs? (?:an?|to have)|gets? an?|should (?:have|use|go|be written|follow|live))\b",
    r"\b(?:our|the team'?s?|team|house|project|company|my) (?:\w+ )?(?:convention|policy|rule|standard|style)s?"
    r"(?: here| for \w+)?(?: is\b| are\b|:)|^(?:rule|convention|policy|reminder)s?:|\bby convention\b",
    rf"\b(?:in|for|on|across|throughout) (?:this|our|the whole|the entire) {_PLACE},? "
    r"(?:we\b|use\b|follow|always|never|all\b|every|only|don'?t|no\b|prefer|keep|stick|\w+s (?:go|live|are|use)\b)",
    rf"{_CLAUSE}(?:no|never|don'?t|do not|avoid|only use|we)\b.{{3,80}}\b(?:in|on|across) (?:this|our) {_PLACE}",
    rf"{_CLAUSE}we {_ADVERB}(?:(?:don'?t|do not|never|only) )?(?:use|write|follow|allow|deploy|keep|name|squash|put)\b"
    r".{0,80}(?:\bhere\b|\bnot\b|\beverywhere\b|\bfor (?:all|every)|\bnever\b|\bonly\b|\binstead\b)",
    r"\bwe (?:don'?t|do not|never|only|always) (?:use|do|write|allow|commit|push|merge|mock|deploy|ship)\b",
    r"\w+s belongs? (?:in|under)\b|\bis (?:banned|forbidden|off[- ]limits)|\bare (?:banned|forbidden|off[- ]limits)",
    r"\bby default,? (?:use|write|give|answer)|^default to\b|\bunless i (?:explicitly )?(?:ask|say|tell)",
    r"\bwithout (?:asking|checking with) me\b|\bi(?:'ve)? (?:keep telling|told) you\b|\bno exceptions\b",
    rf"{_CLAUSE}(?:stop|quit) (?:adding|using|writing|putting|apologi[sz]ing|saying|asking|creating)\b",
    r"(?:每次|每当|凡是|所有|任何|每个)[^。]{0,40}(?:都要|都得|都必须|都先|都用|都不要|都应|都需要|必须|记得|要先|请先)",
    r"一律|永远(?:不要|别|不能|用)|永不|始终(?:用|使用|保持|要)|禁止|严禁|不允许|不准|不许|绝对不[要能]|千万(?:别|不要)",
    r"(?:规范|规矩|约定|惯例|原则|规定)(?:是|就是|[：:])|默认(?:都|就)?(?:用|使用)|我说.{1,20}(?:意思是|就是指|指的是)",
    r"^(?!.*把).*统一(?:用|使用|走|放|写|采用|按)|^(?!.*(?:这个|这里|这段)).*必须",
    r"(?:我们|咱们|这个项目|本项目|这个仓库|团队)[^，。]{0,10}(?:只用|都用|不用|用的是|都是用|都放|都走)",
)

PREFERENCE = _any(
    rf"\b(?:i|we)(?:'d| would)? {_ADVERB}(?:prefer|favou?r|tend to|lean towards?)\b",
    rf"\bi {_ADVERB}(?:like|love|hate|dislike|detest|despise|can'?t stand|(?:don'?t|do not) (?:really )?"
    r"(?:like|care for)|appreciate it when|enjoy|avoid)\b",
    r"\bi(?:'d| would) (?:much |always |really )?rather\b|\bmy (?:\w+ )?(?:preference|preferred|favou?rite|go-to)\b",
    r"\b(?:not |never been )?a (?:big |huge )?fan of\b|\bworks? (?:best|better) for me\b|\bpet peeve\b",
    r"\bi find .{3,80}(?:easier|clearer|cleaner|harder|annoying|readable|distracting|best|better)\b",
    r"\w (?:>|over) \w.{0,40}\b(?:for me|any day|every time|always)\b|\b(?:drives?|drive) me (?:nuts|crazy|mad)",
    r"\bi (?:always|usually|normally|generally|never|only ever) (?:use|write|want|work|keep|go|run|put|name|code)\b",
    r"(?:我|本人|我们)(?:个人|一直|一向|还是|平时|比较|更|最|很|特别|不太|不|真的|一般|向来){0,3}"
    r"(?:喜欢|习惯|倾向|偏好|偏爱|讨厌|反感|受不了|烦|爱用|宁愿|宁可)|个人(?:偏好|习惯|喜好)|我的(?:习惯|偏好|风格)",
)

DECISION = _any(
    rf"{_WE}(?:decided|chose|chosen|settled on|agreed|opted|standardi[sz](?:ed|ing) on|ruled out|committed to)\b",
    rf"{_WE}(?:going with|went with|picked|sticking (?:with|to)|staying (?:on|with)|dropp(?:ed|ing)|ditch(?:ed|ing)"
    r"|(?:switch|mov|migrat)(?:ed|ing) (?:\w+ ){0,3}(?:to|from|off|away)|adopt(?:ed|ing)|(?:not )?us(?:e|ing)|keeping)\b"
    r".*(?:\b(?:because|since|as|so|over|instead|rather than|for good|due to|after|permanently|cause|bc)\b|[,;:—]| - )",
    r"^(?:\w+ )?(?:decision|verdict|decided|settled)(?: made| time| from .{1,30})?(?:[:,]| -| is\b| on\b| to\b)",
    r"\b(?:final (?:call|decision)|it'?s (?:decided|settled|final)|the decision (?:is|was)|off the table"
    r"|the reason (?:why )?we\b|(?:let'?s|we'll|we will) standardi[sz]e|made the (?:call|decision)|for good\b)",
    r"\b(?:let'?s|we'll|we will) (?:go with|stick with|use|stay (?:on|with))\b.*\b(?:because|since|long[- ]term)\b",
    r"决定(?!于|了.{0,6}的)|敲定|拍板|定下来|定了|就定|商量好|达成一致|结论(?:是|[：:])|最终(?:选|采用|用|方案)|之所以",
    r"(?:我们|团队|最后|已经)[^，。]{0,10}(?:选了|选用|选择了?|采用|改用|换成了|迁到|迁移到|放弃|弃用)|放弃.{1,30}改用",
)

_ROLE = (
    r"(?:developer|dev|engineer|programmer|designer|scientist|analyst|student|researcher|manager|lead"
    r"|maintainer|founder|cto|architect|admin|sysadmin|freelancer|contractor|consultant|beginner|newbie"
    r"|sre|dba|pm|teacher|professor|intern|owner|author|hobbyist|speaker|person|guy|postdoc|tester|user)"
)
IDENTITY = _any(
    rf"\b(?:i'?m|i am|i work as) (?:not |mostly |mainly |primarily |also )?(?:an?|the|our) (?:[\w/+#.-]+ ){{0,5}}{_ROLE}\b",
    rf"^(?:[\w/+#.-]+ ){{0,3}}{_ROLE} here\b|\bmy (?:name|background|role|job|time ?zone|pronouns|day job"
    r"|(?:first|native|main|primary) (?:language|editor|machine|stack)|daily driver)\b(?: is| are|'s|:)",
    r"\b(?:i'?m|i am) (?:\w+ )?(?:based in|located in|colou?r-? ?blind|dyslexic|left-handed|self-taught"
    r"|new to|responsible for|in charge of|in the \w+ time ?zone)|\bi live in\b|\bcall me \w+[.,]?$",
    r"\bi (?:mostly |mainly |usually )?(?:work|develop|code) (?:at|for|on|in|as|from|remotely|mostly|mainly)\b",
    r"\bi (?:maintain|lead|manage|own|teach) (?:the|an?|our)\b|\bi come from an? |\bi use a screen reader",
    r"\b(?:i'?ve|i have|^been)\b.{0,60}\b(?:\d+\+?|two|three|five|ten|many|several) (?:years|yrs)\b|isn'?t my (?:first|native)",
    r"(?:我是|本人)(?!不是|说|想|在想|要|觉得|这样|指|按|用)[^，。]{0,25}(?:工程师|开发|程序员|学生|研究生|博士|经理|负责人|设计师"
    r"|新手|小白|架构师|运维|测试|前端|后端|全栈|分析师|老师|色[盲弱]|出身|作者|维护者|职业者|科学家)",
    r"我叫|我的名字|我在[^，。]{1,20}(?:负责|工作|上班|任职)|我(?:主要)?负责|我(?:平时|日常|主要)[^，。]{0,8}(?:用|写|做)"
    r"|我[^，。]{0,10}(?:[\d一两三四五六七八九十]+多?年)[^，。]{0,12}(?:经验|开发|前端|后端|[a-z])|我的(?:母语|时区|背景)",
)

QUESTION = _any(
    r"[?？]\W*$|[吗呢么][。！!]?$|是不是|要不要|能不能|有没有|为什么|为啥|怎么(?:办|回事|样)",
    rf"^{_FILLER}(?:what|why|how|which|where|who|is|are|does|did|should|would|could|can|do (?:you|we|i))\b",
)
FOR_NOW = _any(
    r"\b(?:for now|for today|right now|this time|this once|just this|for the moment|temporar(?:y|ily)|today|tonight"
    r"|tomorrow|this (?:morning|afternoon)|in this case|for this (?!repo|project|codebase|team)\w+"
    r"|before you (?:finish|go|stop|continue)|when you'?re done|afterwards)\b",
    r"这次|这回|暂时|临时|先别|先不|今天|明天|等会|一会|待会|刚才|这一版",
)
UNSURE = _any(
    r"\b(?:maybe|perhaps|not sure|might|wonder(?:ing)?|haven'?t (?:\w+ )?(?:decided|chosen|settled|agreed)|undecided"
    r"|thinking (?:about|of)|suppose|pretend|imagine|if (?:we|i) (?:decided?|chose|prefer))\b",
    r"还没|没有?决定|未决定|再决定|你来?决定|不确定|也许|可能|假设|假如|纠结",
)
# A remark on something in view, which means nothing in another conversation.
POINTING = _any(
    r"\b(?:prefer|like|love|hate|rather (?:have|use|keep)|with|chose|picked|on) (?:it(?! when)|this|that|these|those|yours?"
    r"|what|how|where|option|version \w\b|[ab]\b(?![ -]\w)|the (?:\w+ )?(?:first|second|third|last|other|former|latter"
    r"|new|old|previous|original|one|idea|look|way|approach|plan|version|direction|\w+ one))\b",
    r"(?:喜欢|选了?|倾向于?|用)(?:这个|那个|这样|这版|你的|你写|你刚|第[一二三四\d]|方案|前者|后者|上一|原来|之前)",
)
REPORTED = _any(
    r"\b(?:says?|said|saying|reads|wrote|claims?|states?|prints?|titled|labell?ed|translate|the (?:text|sentence|phrase))\b",
    r"写着|写的是|提示|文案|翻译|他说|她说|文档说|显示",
)
ABOUT_EVERY_PROJECT = _any(
    r"\b(?:all|any|every|across)(?: of)?(?: my| our)? (?:projects?|repos?)\b|\bglobally\b|所有项目|任何项目",
    r"\b(?:answer|reply|replies|respond|responses?|explain|explanations?|apologi[sz]\w+|call me|talk to me|when i (?:say|ask))\b",
    r"回答|回复|解释|叫我|跟我说",
)
ABOUT_THIS_PROJECT = _any(rf"\b(?:this|our) {_PLACE}|\bhere\b|\bwe\b|项目|仓库|我们|咱们|团队")
# After "remember": a step of today's task.
ERRAND = _any(r" (?:to|about) |(?:把|先|跑|提交|更新|加上|删|改)")
REASON = _any(r"(?:because|since|mainly|mostly|the reason|reason|it'?s|it |that way|因为|原因|主要是|理由)")
