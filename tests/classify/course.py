"""Teaching tables: Quinlan's weather, and Han and Kamber's AllElectronics."""

import pandas as pd


def table(text):
    header, *rows = (line.split() for line in text.strip().splitlines())
    frame = pd.DataFrame(rows, columns=header)
    return frame.iloc[:, :-1], frame.iloc[:, -1]


WEATHER = table("""
outlook  temperature humidity windy play
sunny    hot  high   no  no
sunny    hot  high   yes no
overcast hot  high   no  yes
rainy    mild high   no  yes
rainy    cool normal no  yes
rainy    cool normal yes no
overcast cool normal yes yes
sunny    mild high   no  no
sunny    cool normal no  yes
rainy    mild normal no  yes
sunny    mild normal yes yes
overcast mild high   yes yes
overcast hot  normal no  yes
rainy    mild high   yes no
""")
ELECTRONICS = table("""
age   income student credit buys
<=30  high   no  fair      no
<=30  high   no  excellent no
31-40 high   no  fair      yes
>40   medium no  fair      yes
>40   low    yes fair      yes
>40   low    yes excellent no
31-40 low    yes excellent yes
<=30  medium no  fair      no
<=30  low    yes fair      yes
>40   medium yes fair      yes
<=30  medium yes excellent yes
31-40 medium no  excellent yes
31-40 high   yes fair      yes
>40   medium no  excellent no
""")
