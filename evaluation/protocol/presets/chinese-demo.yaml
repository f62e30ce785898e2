# The demo's live study: the participant gives a first line, and two systems each write a second.
# It runs on the base install. Its Chinese is model-written.
slug: chinese-demo
title: 您出上联，机器对下联
language: zh
instructions: |
  请写一句五言或七言的上联，或从示例中选一句。两个系统会各对一句下联，请您比较。共三题。
consent: |
  本研究约需三分钟。您写的句子和回答会被保存，但不记录您的姓名和地址。您可以随时停止，并撤回回答。
debrief: |
  两句下联都由机器写成：一句沿用已发表的方法，另一句还遵守平仄与对仗。

blocks:
  - trials: 3
    live:
      label: 请写一句上联
      max_length: 12
      samples: [春风吹柳绿, 孤舟泊晚烟, 山寺钟声穿夜雨, 一帘秋月照书窗]
      systems:
        - {generator: chinese, settings: {mode: paper}}
        - {generator: chinese, settings: {mode: best}}
    questions:
      - {id: antithesis, type: scale, label: 对仗是否工整, min: 1, max: 5, low: 很不工整, high: 十分工整}
      - {id: better, type: preference, label: 哪一句下联更好？, tie: true}

primary: [better]
