# The picture study of "Image inspired Chinese couplet generation": a picture with three couplets side by side, each
# rated from 1 to 10 for compliance, rhythm, consistence and fitness. It needs the neural extra, and downloads VGG16,
# SigLIP, the Tang poems and 19 photos.
#
# Where it departs from the paper:
# - The paper's pictures were drawn for their Tang poems. Ours are photos, and the poet's couplet was RETRIEVED by motif,
#   not written for that picture. Results call it tang-retrieved; its fitness says little about the poet.
# - mode=best takes the place of Ctrip's application, which is not public.
# - The three couplets have the same length, their order is counterbalanced, and nobody is told which is which.
# - The machine couplets are not chosen by a person. Readers may mark a couplet that they know.
# - It is open to anyone who reads Chinese, and asks about their studies. The Chinese wording is ours.
slug: chinese
title: 看图评对联
language: zh
instructions: |
  您将看到十张照片，每张配有三副对联。请为每副对联的四个方面打分，1 分最低，10 分最高：

  - **对仗**：词义是否相对，结构是否工整。
  - **韵律**：是否合乎平仄，读来是否通顺达意。
  - **连贯**：上下联的主题和情调是否一致。
  - **切图**：是否切合照片的意境。

  请凭自己的判断作答，不要上网搜索。
consent: |
  本研究约需十五分钟。您的回答将不记名保存，仅用于研究。参与完全自愿，您可以随时退出。
debrief: |
  感谢您的参与。每张照片的三副对联中，两副由计算机程序看图写成；另一副出自唐诗，是按景物检索出来的，并非为这张照片而作。

  照片来自 GB82 图像集（CC0）和 Cloudinary 的 CID22 图像集（CC BY-SA 4.0）。
reveal: after_close

demographics:
  - {id: literature, type: yes_no, label: 您的专业是中国语言文学吗？}
  - {id: reading, type: choice, label: 您多久读一次古典诗词？, options: [几乎不读, 偶尔读, 经常读]}

texts:
  - corpus: zh-photo-couplets
    system: tang-retrieved
    columns: {note: "The poet’s couplet was retrieved by motif, not written for that picture."}
  - generator: chinese
    follow: human
    seed: 1
    settings: {mode: paper, image: "{image}", length: "{characters}"}
    columns: {note: Written for that picture.}
  - generator: chinese
    follow: human
    seed: 1
    settings: {mode: best, image: "{image}", length: "{characters}"}
    columns: {note: Written for that picture.}

blocks:
  - show: [tang-retrieved, chinese-paper, chinese-best]
    trials: 10
    recognition: true
    questions:
      - {id: compliance, type: scale, label: 对仗, min: 1, max: 10, low: 很差, high: 很好}
      - {id: rhythm, type: scale, label: 韵律, min: 1, max: 10, low: 很差, high: 很好}
      - {id: consistence, type: scale, label: 连贯, min: 1, max: 10, low: 很差, high: 很好}
      - {id: fitness, type: scale, label: 切图, min: 1, max: 10, low: 很差, high: 很好}

participants: 25 # As in the paper.
exclusions: {unfinished: true, recognised: true}
primary: [compliance, rhythm, consistence, fitness]
published:
  - {question: compliance, statistic: mean, value: 7.85, source: The paper, system: chinese-paper}
  - {question: rhythm, statistic: mean, value: 7.1, source: The paper, system: chinese-paper}
  - {question: consistence, statistic: mean, value: 7.4, source: The paper, system: chinese-paper}
  - {question: fitness, statistic: mean, value: 7.5, source: The paper, system: chinese-paper}
  - {question: compliance, statistic: mean, value: 8.53, source: "The paper, with pictures drawn for its poems", system: tang-retrieved}
  - {question: rhythm, statistic: mean, value: 8.0, source: "The paper, with pictures drawn for its poems", system: tang-retrieved}
  - {question: consistence, statistic: mean, value: 8.5, source: "The paper, with pictures drawn for its poems", system: tang-retrieved}
  - {question: fitness, statistic: mean, value: 8.0, source: "The paper, with pictures drawn for its poems", system: tang-retrieved}
