"""English."""

from supervisor.rules.signs.language import Language

_NOT = r"(?:not|never|cannot|(?:do|does|did|is|are|was|were|wo|ca|could|has|have)n't)"
_BAD = (
    r"(?:fail(?:s|ed|ing)?|broken?|breaks|crash(?:es|ed|ing)?|hang(?:s|ing)|stuck|freez(?:es|ing)|frozen|tim(?:es|ed"
    r"|ing) out)"
)
_ODD = r"(?:wrong|incorrect|blank|empty|missing|red|off|cut off|misaligned|garbled|buggy|flaky|invisible|gone)"
_FAULT = r"(?:errors?|issues?|problems?|bugs?|failures?|crash(?:es)?|exceptions?|warnings?)"
_DOES = (
    r"(?:work|show|respond|load|render|appear|display|open|start|run|updat|visible|connect|trigger|fir[ei]|pass|compil"
    r"|build|scroll|sav[ei]|clos|play|refresh|launch|clickable|do anything|do a thing)\w*"
)

TABLE = Language(
    letters="[a-z]",
    spaced=True,
    supposed=(
        r"(?:if|unless|whether|in case|make sure|ensure|so that|what happens when|until) [^,;]*",
        r"(?:should|would|might|could|may|must|will|can|to)(?: not|n't)? (?:still|fail|crash|break) ?[^,;]*",
        r"(?:i|we|you|they|she|he)'ll still [^,;]*|(?:will|would) then still [^,;]*",
        r"(?:add|write|create|handle|show|return|log|raise|throw) (?:\w+ ){0,4}(?:when|for|that) [^,;]*",
        r"(?:^|(?<=please )|(?<=but )|(?<=and )|(?<=just ))(?:do not|don't|never) (?!see|get)[^,;]*",
        r"^(?:is|does|are|do) (?:it|that|this|they) still [^,;]*",
        r"error (?:handling|handler|boundary|types?|codes?|cases?)|failing tests? first",
        r"still (?:a (?:bit|little|tad|touch) |slightly |way )?too \w+|still a (?:bit|little|tad|touch) \w+",
        r"still (?:\w+ )?(?:not sure|don't (?:understand|get it|know|like|think|want|need))|no (?:problem|worries)",
    ),
    gone=(
        rf"no (?:more|longer any) {_FAULT}|no longer {_BAD}|{_FAULT} (?:is |are |has |have )?(?:gone|went away)",
        rf"{_NOT} (?:crash|fail|hang|freez|break|broken|happen)\w* (?:any ?more|now)|no {_FAULT} (?:now|any ?more)",
    ),
    still=(
        rf"(?:still|sitll|stil) (?:\w+ ){{0,2}}(?:{_NOT}|{_BAD}|{_ODD}|{_FAULT}|no|nothing|the same|slow)",
        r"still (?:am |is |are |keeps? |just |only )?(?:see|seeing|get|gets|getting|got|show(?:s|ing)|happen(?:s|ing)"
        r"|occur(?:s|ring)|appear(?:s|ing)|display(?:s|ing)"
        r"|says|throw(?:s|ing)|giv(?:es|ing)|return(?:s|ing)|there|overflow\w+|overlap\w+|flicker\w+|spinning)",
        rf"(?:{_BAD}|{_FAULT}|{_NOT} work\w*|happen\w+) (?:still|again|as before)|^\W*(?:no\W+)?(?:still|nope)\W*$",
        rf"same (?:exact )?{_FAULT}(?! (?:in|for|with|on) )",
        r"^\W*(?:no\W+|nope\W+)?(?:exact |the )?same(?: thing| result| behaviou?r)?(?: as before| again)?\W*$",
        r"^\W*(?:(?:no|nope|hmm+|ugh|but|and|it's)\W+)*still (?:\w+ly )?(?!work|pass|wait|think|look|test|try|going"
        r"|decid)\w+ing",
        r"same (?:thing|result|behaviou?r) (?:as before|again|happens)",
        rf"{_FAULT} (?:persists?|remains?|continues?|(?:is|are|came) back)",
        r"keeps? (?:on )?(?:failing|crashing|happening)",
        rf"{_NOT} (?:seem to )?(?:help(?:ed)?|change anything|(?:fix|solve|resolve) (?:it|anything|the {_FAULT}))",
        rf"(?:^\W*|(?:that|this|it|fix|change) )(?:did not|didn't) (?:seem to )?work|{_NOT} work\w* either",
        rf"{_NOT} (?:yet |been )?(?:fixed|solved)|nothing(?:'s| has)? changed|no (?:difference|luck|dice|improvement)",
        r"^\W*no (?:change|effect)|(?:even|it's|is|got|made it) worse",
    ),
    follows=(
        r"now,? (?:i|we)(?:'m| am)? (?:get|getting|got|see|seeing)",
        rf"now,? (?:it|this|that)(?:'s| is)? (?:{_BAD}|says|throws|{_NOT})",
        rf"(?:another|new|different|next) (?:error|failure|exception)|{_BAD} now|(?:get|getting|got) this now",
        r"not what i (?:asked|meant|wanted|said)|i (?:already|just) (?:said|told you)|you (?:broke|didn't fix)",
        r"(?:it|this|that|they|there)(?:'s|'re| is| are)? still (?!work|pass|fine|good|ok|need|appl|valid|a |an )\w+",
    ),
    problem=(
        rf"(?:{_NOT}|no longer|stopped) (?:seem to |seem to be |being |getting |even |\w+ly )?{_DOES}",
        r"(?:don't|do not|can't|cannot|can not|unable to|not able to|not) (?:see|seeing|find|open|click|log ?in"
        r"|connect|access|scroll|select)",
        rf"{_BAD}|(?:is|are|it's|that's|looks?|seems?|goes|went|stays?|comes? (?:up|back)) (?:\w+ )?{_ODD}",
        r"(?:get|gets|getting|got|see|seeing|shows?|throws?|gives?|returns?|hit|hitting|there's|there is|found"
        r"|having) (?:\w+ ){0,3}(?:errors?|bug|exception|40[0-4]|50[0-4])",
        r"something(?:'s| is)? (?:wrong|off)|nothing (?:happens|happened|shows|appears|loads)|does nothing",
        r"(?:blank|white|black) (?:page|screen)",
        rf"fix the (?:\w+ )?{_FAULT}|overflows|overlaps|flickers|disappear(?:s|ed)|regression",
        r"(?:spin|load|loop|wait)(?:s|ing)? (?:forever|endlessly|indefinitely)|(?:endless|infinite) (?:loop|spinner)",
    ),
    works=(
        r"^\W*(?:(?:ok|okay|yes|yeah|yep)\W+)?(?:great|perfect|nice|awesome|excellent|thanks|thank you|lgtm|all good"
        r"|fixed|works|worked)",
        r"(?:works|working|fixed|passes|passing|green|good|fine) now|now (?:it )?works|looks (?:good|great|right)",
        r"(?<!how )(?<!way )(?:it|that|this|everything|fix) (?:works|worked)(?! (?:before|earlier|yesterday|in|on|for"
        r"|with|locally|when))|(?:that|this) (?:fixed|solved|did) (?:it|the trick)",
        r"(?:it's|it is|that's) (?:working|fixed|solved)",
    ),
    another=(
        r"(?:another|separate|different|unrelated|other|new|next|second|one more) (?:\w+ )?(?:issue|problem|bug|thing"
        r"|topic)",
        r"^\W*(?:also|unrelated|separately|next|btw|by the way|moving on)",
    ),
    go_on=(
        r"yes|yeah|yep|y|ok|okay|sure|please|pls|thanks|and|now|just",
        r"continue from where you left off|continue|go on|go ahead|go|keep going|carry on|proceed|resume|do it|next",
    ),
    why=(r"why|how come|(?:can|could) you|any idea",),
    diagnoses=(
        r"the (?:issue|problem|bug|cause|culprit)(?: here)?(?: is| was)|root cause|that explains",
        r"(?:found|see) the (?:\w+ )?(?:issue|problem|bug|cause|culprit)|(?:fails|failing|crashes|crashing) because",
        r"(?:let me|i'll) (?:\w+ )?(?:debug|investigate|diagnose|reproduce)",
    ),
    repeats=(
        r"(?:my|the) (?:previous|earlier|last|first) (?:fix|attempt|patch|diagnosis)",
        r"my (?:previous|earlier|last) (?:change|edit)",
        rf"(?:fix|change|approach|patch) {_NOT} (?:work|help|enough|sufficient)|(?:different|another) approach",
        r"(?:real|actual|deeper|underlying) (?:root )?(?:issue|problem|cause|bug|culprit)|same (?:error|failure)",
        r"still (?:failing|fails|broken|happening|crashing|not working)|see the (?:issue|problem) now",
    ),
    common="""this that with have from what when then there they them will would could should still does doesn't didn't
    just like also into your about more some only need want make sure please here were been being which where because
    after before again same work works working error errors issue problem check think look looks seems right using
    code file files test tests failed failing fails getting image broken wrong don't isn't can't that's let's""",
)
