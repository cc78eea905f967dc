"""The words that are protected by default, and those that WordNet's synonyms leave alone."""

# Any word with "n't" is a negation too.
_NEGATIONS = """
    no not never none nor neither nobody noone nothing nowhere non nope cannot without hardly barely scarcely
    aint arent cant couldnt didnt doesnt dont hadnt hasnt havent isnt mustnt neednt shant shouldnt wasnt werent wont
    wouldnt
    ne pas jamais rien aucun aucune ni sans
    nicht nichts nie niemals niemand nein kein keine keinem keinen keiner keines ohne weder
    nunca nada nadie jamás tampoco não nem
    не нет ни без никогда ничего никто
    不 没 沒 无 無 未 非 别 別 否 勿
"""
# Any word with a digit is a number too.
_NUMBERS = """
    zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen
    eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety hundred thousand million billion trillion
    half twice thrice dozen
    零 一 二 两 兩 三 四 五 六 七 八 九 十 百 千 万 萬 亿 億
"""
# WordNet knows these only as rare nouns and verbs: "can" as a tin, "in" as an inch, "it" as information technology.
_FUNCTION_WORDS = """
    a about above after again against all also am an and another any are as at be because been before being below
    between both but by can could did do does doing done down during each even few for from further going had has have
    having he her here hers him his how i if in into is it its just like may me might mine more most much must my now of
    off on once only or other our out over own please same shall she should so some still such than that the their them
    then there these they this those through to too under until up us very was we well were what when where which while
    who whom why will with would yet you your
"""

PROTECTED = tuple((_NEGATIONS + _NUMBERS).split())
FUNCTION_WORDS = frozenset(_FUNCTION_WORDS.split())
